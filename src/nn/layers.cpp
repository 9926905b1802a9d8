#include "nn/layers.hpp"

#include <cmath>

#include "nn/packed.hpp"

namespace embodiedhead::nn {
namespace {

Conv linear_as_conv(Weights& weights, const std::string& name, int64_t in, int64_t out,
                    LinearOptions options) {
  const Tensor weight = weights.take(name + ".weight", {out, in}, options.init);
  const Tensor bias = weights.take(name + ".bias", {out}, Init::zeros);
  return {weight, bias, weights.precision(), {.gelu = options.gelu}};
}

/// One matrix product over groups of `stride` frames, then a sum of its shifted parts. On a CPU,
/// the gradient of that is several times as quick as a convolution's.
Tensor convolve(const Tensor& x, const Tensor& weight, const ConvOptions& options) {
  const auto [stride, padding, groups, gelu] = options;
  const int64_t length = (x.size(1) + 2 * padding - weight.size(2)) / stride + 1;
  const int64_t taps = (weight.size(2) + stride - 1) / stride;
  const int64_t frames = (length + taps - 1) * stride;
  const Tensor grouped = at::constant_pad_nd(x, {0, 0, padding, frames - x.size(1) - padding})
                             .view({x.size(0), frames / stride, -1});
  const Tensor matrix = at::constant_pad_nd(weight, {0, taps * stride - weight.size(2)})
                            .unflatten(2, {taps, stride})
                            .permute({2, 0, 3, 1})
                            .reshape({-1, grouped.size(2)});
  const auto parts = at::linear(grouped, matrix).chunk(taps, 2);
  Tensor sum = parts[0].narrow(1, 0, length);
  for (int64_t tap = 1; tap < taps; ++tap) sum = sum + parts[tap].narrow(1, tap, length);
  return sum;
}

}  // namespace

Conv::Conv(Tensor weight, Tensor bias, at::ScalarType precision, ConvOptions options)
    : precision_(precision), options_(options) {
  if (weight.requires_grad() || !weight.is_cpu()) {
    weight_ = std::move(weight);
    bias_ = std::move(bias);
  } else {
    packed_ = std::make_shared<PackedConv>(weight, bias, precision, options);
  }
}

Tensor Conv::operator()(const Tensor& x) const {
  Tensor input = x.to(precision_);
  if (packed_) return (*packed_)(input.contiguous());

  const Tensor weight = weight_.to(precision_);
  const auto bias = bias_.defined() ? std::optional(bias_.to(precision_)) : std::nullopt;
  Tensor y;
  if (weight.dim() == 2) {
    y = at::linear(input, weight, bias);
  } else if (weight.is_cpu() && options_.groups == 1 && bias) {
    y = convolve(input, weight, options_) + *bias;
  } else {
    y = at::conv1d(input.mT(), weight, bias, options_.stride, options_.padding, 1, options_.groups)
            .mT();
  }
  return options_.gelu ? at::gelu(y) : y;
}

Linear::Linear(Weights& weights, const std::string& name, int64_t in, int64_t out,
               LinearOptions options)
    : conv_(linear_as_conv(weights, name, in, out, options)) {}

Tensor Linear::operator()(const Tensor& x) const {
  auto shape = x.sizes().vec();
  shape.back() = -1;
  return conv_(x.reshape({1, -1, x.size(-1)})).view(shape);
}

LayerNorm::LayerNorm(Weights& weights, const std::string& name, int64_t width)
    : gain_(weights.take(name + ".weight", {width}, Init::ones)),
      bias_(weights.take(name + ".bias", {width}, Init::zeros)) {}

Tensor LayerNorm::operator()(const Tensor& x) const {
  return at::layer_norm(x, x.size(-1), gain_, bias_);
}

Tensor normalise(const Tensor& x) { return at::layer_norm(x, x.size(-1)); }

Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value,
              const std::optional<Tensor>& mask) {
  // Sequences are short, so two batched products beat the CPU's fused attention, which sets up
  // a product for each head.
  const double scale = 1 / std::sqrt(static_cast<double>(query.size(3)));
  Tensor scores = (query * scale).transpose(1, 2).matmul(key.permute({0, 2, 3, 1}));
  if (mask) scores = scores + *mask;
  return scores.softmax(3).matmul(value.transpose(1, 2)).transpose(1, 2);
}

}  // namespace embodiedhead::nn
