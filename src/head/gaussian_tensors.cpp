#include "head/gaussian_tensors.hpp"

#include <cstring>

namespace embodiedhead::head {
namespace {

template <typename T>
std::vector<T> copy_of(const Tensor& tensor) {
  const Tensor dense = tensor.to(at::kCPU, c10::CppTypeToScalarType<T>::value).contiguous();
  return {elements<T>(dense).begin(), elements<T>(dense).end()};
}

void copy_rows(const Tensor& tensor, std::span<std::vector<float>> rows) {
  for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = copy_of<float>(tensor[i]);
}

Tensor stacked(std::span<const std::vector<float>> rows) {
  std::vector<Tensor> tensors;
  for (const auto& row : rows) tensors.push_back(to_tensor(row));
  return at::stack(tensors);
}

}  // namespace

GaussianTensors pack(const splat::Gaussians& g) {
  const at::ArrayRef<int> corners(g.triangles.front().data(), 3 * g.triangles.size());
  return {at::tensor(corners).view({-1, 3}),
          at::tensor(g.triangle),
          stacked(g.centre),
          stacked(g.axes),
          stacked(g.colour),
          to_tensor(g.opacity),
          g.layered};
}

splat::Gaussians unpack(const GaussianTensors& tensors) {
  splat::Gaussians g;
  const auto corners = copy_of<std::int32_t>(tensors.triangles);
  g.triangles.resize(corners.size() / 3);
  std::memcpy(g.triangles.data(), corners.data(), std::span(corners).size_bytes());
  g.triangle = copy_of<std::int32_t>(tensors.triangle);
  g.colour.resize(tensors.colour.size(0));
  copy_rows(tensors.centre, g.centre);
  copy_rows(tensors.axes, g.axes);
  copy_rows(tensors.colour, g.colour);
  g.opacity = copy_of<float>(tensors.opacity.clamp(0, 1));
  g.layered = tensors.layered;
  return g;
}

}  // namespace embodiedhead::head
