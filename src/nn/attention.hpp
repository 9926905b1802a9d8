#pragma once

#include <optional>

#include "nn/tensor.hpp"

namespace embodiedhead::nn {

/// Takes and returns [batch, tokens, heads, head width]. `mask` comes from `band_mask`.
Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value,
              const std::optional<Tensor>& mask = {});

/// [queries, keys], hiding each key that is more than `reach` places from its query.
Tensor band_mask(int64_t queries, int64_t keys, int64_t reach, at::TensorOptions options);

}  // namespace embodiedhead::nn
