#include "speech/hubert.hpp"

#include <algorithm>
#include <format>

#include "nn/attention.hpp"

namespace embodiedhead::speech {
namespace {

using nn::Init;

nn::Conv position_convolution(const HubertConfig& config, nn::Weights& weights) {
  const std::string name = "encoder.pos_conv_embed.conv.";
  const bool parametrised = weights.stores(name + "parametrizations.weight.original0");
  const int64_t kernel = config.position_kernel;
  const Tensor length =
      weights.take(name + (parametrised ? "parametrizations.weight.original0" : "weight_g"),
                   {1, 1, kernel}, Init::ones);
  const Tensor direction =
      weights.take(name + (parametrised ? "parametrizations.weight.original1" : "weight_v"),
                   {config.width, config.width / config.position_groups, kernel});
  const Tensor norm = direction.square().sum(at::IntArrayRef{0, 1}, /*keepdim=*/true).sqrt();
  return {direction * (length / norm),
          weights.take(name + "bias", {config.width}, Init::zeros),
          weights.precision(),
          {.padding = kernel / 2, .groups = config.position_groups, .gelu = true}};
}

nn::Conv fused_projections(nn::Weights& weights, const std::string& name, int64_t width) {
  std::vector<Tensor> matrices;
  std::vector<Tensor> biases;
  for (const char* part : {"q", "k", "v"}) {
    matrices.push_back(weights.take(name + part + "_proj.weight", {width, width}));
    biases.push_back(weights.take(name + part + "_proj.bias", {width}, Init::zeros));
  }
  return {at::cat(matrices), at::cat(biases), weights.precision()};
}

/// How many features after the second must equal it, because the sound does not change there. It is
/// all or nothing, since each new length costs the kernels a plan.
int64_t repeated_features(const Tensor& clips) {
  constexpr int64_t kRepeats = 21;  // As many as a context of twelve frames holds.
  constexpr int64_t kLength = kRepeats * kFeatureStep + kFeatureSpan;
  const Tensor opening = clips.slice(1, kFeatureStep, kFeatureStep + kLength);
  if (!clips.is_cpu() || opening.size(1) < kLength) return 0;
  return (opening == opening.narrow(1, 0, 1)).all().item<bool>() ? kRepeats : 0;
}

}  // namespace

Hubert::Hubert(const HubertConfig& config, nn::Weights& weights, std::vector<int64_t> layers)
    : config_(config),
      layers_(std::move(layers)),
      precision_(weights.precision()),
      projection_(weights, "feature_projection.projection", config.conv_channels.back(),
                  config.width),
      position_(position_convolution(config, weights)),
      position_norm_(weights, "encoder.layer_norm", config.width) {
  const auto& channels = config.conv_channels;
  const std::string first = "feature_extractor.conv_layers.0.";
  filters_ = weights.take(first + "conv.weight", {channels[0], 1, config.conv_kernels[0]})
                 .squeeze(1)
                 .to(at::kDouble);
  filter_gain_ = weights.take(first + "layer_norm.weight", {channels[0]}, Init::ones);
  filter_bias_ = weights.take(first + "layer_norm.bias", {channels[0]}, Init::zeros);
  for (std::size_t i = 1; i < channels.size(); ++i) {
    convolutions_.emplace_back(
        weights.take(std::format("feature_extractor.conv_layers.{}.conv.weight", i),
                     {channels[i], channels[i - 1], config.conv_kernels[i]}),
        Tensor(), precision_, nn::ConvOptions{.stride = config.conv_strides[i], .gelu = true});
  }
  if (config.norm_before_projection) {
    projection_norm_.emplace(weights, "feature_projection.layer_norm", channels.back());
  }
  const int64_t width = config.width;
  for (int64_t i = 0; i < layers_.back(); ++i) {
    const std::string name = std::format("encoder.layers.{}.", i);
    blocks_.push_back({
        .query_key_value = fused_projections(weights, name + "attention.", width),
        .attention_out = {weights, name + "attention.out_proj", width, width},
        .attention_norm = {weights, name + "layer_norm", width},
        .expand = {weights,
                   name + "feed_forward.intermediate_dense",
                   width,
                   config.feed_forward,
                   {.gelu = true}},
        .contract = {weights, name + "feed_forward.output_dense", config.feed_forward, width},
        .final_norm = {weights, name + "final_layer_norm", width},
    });
  }
}

// The first convolution, its norm over time and its GELU. The norm's statistics follow from the
// covariance of the ten taps, so it folds into the filters and the large output is written once.
// This stays in fp32, because the filters cancel loud low tones to find quiet high ones.
Tensor Hubert::filter_bank(const Tensor& samples, int64_t skipped) const {
  const Tensor taps = samples.unfold(1, config_.conv_kernels[0], config_.conv_strides[0]);
  Tensor centred = (taps - taps.mean(1, /*keepdim=*/true)).contiguous();
  const Tensor precise = centred.to(at::kDouble);
  const Tensor covariance = precise.mT().bmm(precise) / taps.size(1);
  const Tensor variance = (filters_.matmul(covariance) * filters_).sum(2);
  const Tensor folded = filters_ * (filter_gain_ * (variance + 1e-5).rsqrt()).unsqueeze(2);
  if (skipped > 0) {
    const int64_t step = kFeatureStep / config_.conv_strides[0];
    centred = at::cat({centred.slice(1, 0, step), centred.slice(1, (1 + skipped) * step)}, 1);
  }
  return nn::project_each(centred, folded.to(at::kFloat), filter_bias_, precision_);
}

Tensor Hubert::convolve(Tensor samples) const {
  if (config_.normalise_input) {
    const auto [variance, mean] = at::var_mean(samples, 1, /*unbiased=*/false, /*keepdim=*/true);
    samples = (samples - mean) * (variance + 1e-7).rsqrt();
  }
  // An utterance's first window, the one that is waited for, opens with a context of silence.
  const int64_t repeats = repeated_features(samples);
  Tensor x = filter_bank(samples, repeats);
  for (const auto& convolution : convolutions_) x = convolution(x);
  if (repeats == 0) return x;
  return at::cat({x.narrow(1, 0, 1), x.narrow(1, 1, 1).expand({-1, repeats, -1}), x.slice(1, 1)},
                 1);
}

Tensor Hubert::encode(const Tensor& samples) const {
  // One clip's first layers already fill a CPU's caches.
  auto clips = samples.split(samples.is_cpu() ? 1 : samples.size(0));
  for (Tensor& clip : clips) clip = convolve(clip);
  Tensor x = at::cat(clips);
  x = projection_(projection_norm_ ? (*projection_norm_)(x) : x);
  x = position_norm_(x + position_(x).slice(1, 0, x.size(1)));

  std::vector<Tensor> states;
  if (layers_.front() == 0) states.push_back(x);
  for (int64_t i = 0; i < std::ssize(blocks_); ++i) {
    const Block& block = blocks_[i];
    const auto parts = block.query_key_value(x).unflatten(2, {3, config_.heads, -1}).unbind(2);
    const Tensor heard = nn::attend(parts[0], parts[1], parts[2]).flatten(2);
    x = block.attention_norm(block.attention_out(heard).add_(x));
    x = block.final_norm(block.contract(block.expand(x)).add_(x));
    if (std::ranges::binary_search(layers_, i + 1)) states.push_back(x);
  }
  return at::stack(states, 1);
}

}  // namespace embodiedhead::speech
