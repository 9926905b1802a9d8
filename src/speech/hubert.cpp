#include "speech/hubert.hpp"

#include <algorithm>
#include <format>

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
  const Tensor norm = direction.square().sum({0, 1}, /*keepdim=*/true).sqrt();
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
int64_t repeated_features(const Tensor& clip) {
  constexpr int64_t kRepeats = 21;  // As many as a context of twelve frames holds.
  constexpr int64_t kLength = kRepeats * kFeatureStep + kFeatureSpan;
  const Tensor opening = clip.slice(0, kFeatureStep, kFeatureStep + kLength);
  if (!clip.is_cpu() || opening.size(0) < kLength) return 0;
  return (opening == opening[0]).all().item<bool>() ? kRepeats : 0;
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
  const Tensor taps = samples.unfold(0, config_.conv_kernels[0], config_.conv_strides[0]);
  const Tensor centred = (taps - taps.mean(0)).contiguous();
  const Tensor precise = centred.to(at::kDouble);
  const Tensor covariance = precise.t().mm(precise) / taps.size(0);
  const Tensor variance = (filters_.mm(covariance) * filters_).sum(1);
  const Tensor folded = filters_ * (filter_gain_ * (variance + 1e-5).rsqrt()).unsqueeze(1);
  const nn::Conv bank(folded.to(at::kFloat), filter_bias_, at::kFloat, {.gelu = true});

  constexpr int64_t kRowsInCache = 128;
  const int64_t step = kFeatureStep / config_.conv_strides[0];
  const Tensor wanted =
      at::cat({centred.slice(0, 0, step), centred.slice(0, (1 + skipped) * step)});
  const int64_t rows = samples.is_cpu() ? kRowsInCache : wanted.size(0);
  Tensor output =
      at::empty({wanted.size(0), filters_.size(0)}, samples.options().dtype(precision_));
  for (int64_t row = 0; row < wanted.size(0); row += rows) {
    const int64_t end = row + rows;
    output.slice(0, row, end).copy_(bank(wanted.slice(0, row, end).unsqueeze(0))[0]);
  }
  return output.unsqueeze(0);
}

Tensor Hubert::encode(const Tensor& samples) const {
  std::vector<Tensor> clips;
  for (Tensor clip : samples.unbind()) {
    if (config_.normalise_input) {
      clip = (clip - clip.mean()) * (clip.var(/*unbiased=*/false) + 1e-7).rsqrt();
    }
    // An utterance's first window, the one that is waited for, opens with a context of silence.
    const int64_t repeats = repeated_features(clip);
    Tensor x = filter_bank(clip, repeats);
    for (const auto& convolution : convolutions_) x = convolution(x);
    clips.push_back(repeats == 0
                        ? x
                        : at::cat({x.narrow(1, 0, 1), x.narrow(1, 1, 1).expand({1, repeats, -1}),
                                   x.slice(1, 1)},
                                  1));
  }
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
