#include "nn/layers.hpp"

#include "nn/packed.hpp"

namespace embodiedhead::nn {
namespace {

Conv linear_as_conv(Weights& weights, const std::string& name, int64_t in, int64_t out,
                    LinearOptions options) {
  const Tensor weight = weights.take(name + ".weight", {out, in}, options.init);
  const Tensor bias = weights.take(name + ".bias", {out}, Init::zeros);
  return {weight, bias, weights.precision(), {.gelu = options.gelu}};
}

}  // namespace

Conv::Conv(Tensor weight, Tensor bias, at::ScalarType precision, ConvOptions options)
    : precision_(precision), options_(options) {
  if (weight.requires_grad()) {
    TORCH_INTERNAL_ASSERT(options.groups == 1);
    weight_ = std::move(weight);
    bias_ = std::move(bias);
  } else {
    packed_ = std::make_shared<PackedConv>(weight, bias, precision, options);
  }
}

Tensor Conv::operator()(const Tensor& x) const {
  Tensor input = x.to(precision_);
  if (packed_) return (*packed_)(input.contiguous());

  // As one matrix product, whose gradient is much quicker than a convolution's.
  Tensor weight = weight_.to(precision_);
  if (weight.dim() == 3) {
    const int64_t kernel = weight.size(2);
    const int64_t channels = input.size(2);
    input = at::constant_pad_nd(input, {0, 0, options_.padding, options_.padding})
                .flatten(1)
                .unfold(1, kernel * channels, options_.stride * channels)
                .contiguous();
    weight = weight.transpose(1, 2).flatten(1);
  }
  const Tensor y = at::linear(input, weight, bias_.to(precision_));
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
  return at::scaled_dot_product_attention(query.transpose(1, 2), key.transpose(1, 2),
                                          value.transpose(1, 2), mask)
      .transpose(1, 2);
}

}  // namespace embodiedhead::nn
