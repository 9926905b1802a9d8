#pragma once

#include <ATen/ATen.h>

#include <algorithm>
#include <cstdint>
#include <span>

namespace embodiedhead {

using at::Tensor;
using std::int64_t;

/// The elements of a contiguous CPU tensor, for as long as it lives.
template <typename T = float>
std::span<T> elements(const Tensor& tensor) {
  TORCH_INTERNAL_ASSERT(tensor.is_contiguous() && tensor.is_cpu());
  return {tensor.data_ptr<T>(), static_cast<std::size_t>(tensor.numel())};
}

inline int size_of(const Tensor& tensor, int dim) { return static_cast<int>(tensor.size(dim)); }

/// In `wanted`, -1 matches any size.
inline bool has_shape(at::IntArrayRef found, at::IntArrayRef wanted) {
  return std::ranges::equal(found, wanted, [](int64_t a, int64_t b) { return b < 0 || a == b; });
}

/// A copy of `values` as a tensor of one dimension.
inline Tensor to_tensor(std::span<const float> values) {
  return at::tensor(at::ArrayRef<float>(values.data(), values.size()));
}

}  // namespace embodiedhead
