#include "motion/transformer.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "nn/attention.hpp"

namespace embodiedhead::motion {
namespace {

using nn::Init;
using nn::modulate;

/// Places in a `Condition`. Each block's audio keys and values follow them.
constexpr std::size_t kHistory = 0;
constexpr std::size_t kLabels = 1;
constexpr std::size_t kGlobal = 2;
constexpr std::size_t kCosine = 3;
constexpr std::size_t kSine = 4;
constexpr std::size_t kLocalMask = 5;
constexpr std::size_t kFirstKeys = 6;

constexpr int64_t kAudioKernel = 5;
constexpr nn::LinearOptions kFromZero{.init = Init::zeros};

MotionConfig checked(MotionConfig c) {
  require(
      std::min({c.blocks, c.width, c.heads, c.feed_forward, c.film_width, c.time_width,
                c.reference_width, c.summary_width, c.magnitude_width, c.tokens_per_group}) > 0 &&
          c.locality >= 0 && c.shape_values >= 0,
      "the motion model's sizes must be positive");
  require(c.width % (2 * c.heads) == 0 && c.time_width % 2 == 0,
          "the motion model's heads and time_width must have even widths");
  const auto splits = [&](int64_t frames) {
    return frames > 0 && frames % c.tokens_per_group == 0;
  };
  require(!c.history_groups.empty() && std::ranges::all_of(c.history_groups, splits),
          "each history group must be a multiple of tokens_per_group");
  return c;
}

int64_t global_width(const MotionConfig& c) {
  return c.time_width + c.reference_width + c.summary_width + c.magnitude_width;
}

/// `positions` [n] times `count` frequencies that fall from 1 toward 1 / 10,000.
Tensor phases(const Tensor& positions, int64_t count) {
  const Tensor steps = at::arange(count, positions.options());
  return positions.unsqueeze(1) * (steps * (-std::log(1e4) / static_cast<double>(count))).exp();
}

/// Rotary positions for `x` [batch, tokens, heads, head width], whose first token is at `start`.
Tensor rotate(const Tensor& x, const Condition& condition, int64_t start) {
  const auto rows = [&](std::size_t table) { return condition[table].narrow(0, start, x.size(1)); };
  return nn::rotate(x, rows(kCosine), rows(kSine));
}

/// `features` is [batch, layers, ...]; the result has no layer dimension.
Tensor mix_layers(const Tensor& features, const Tensor& logits) {
  const Tensor shares = logits.softmax(0).to(features.scalar_type());
  Tensor mixed = features.select(1, 0) * shares[0];
  for (int64_t i = 1; i < features.size(1); ++i) {
    mixed = at::addcmul(mixed, features.select(1, i), shares[i]);
  }
  return mixed;
}

nn::Conv audio_convolution(nn::Weights& weights, int64_t in, int64_t out) {
  const Tensor weight = weights.take("audio_conv.weight", {out, in, kAudioKernel});
  return {weight,
          weights.take("audio_conv.bias", {out}, Init::zeros),
          weights.precision(),
          {.stride = 2, .padding = kAudioKernel / 2}};
}

}  // namespace

FlowTransformer::FlowTransformer(const MotionConfig& config, Ports ports, nn::Weights& weights)
    : config_(checked(config)),
      local_mix_(weights.take("local_mix", {ports.encoder_layers}, Init::zeros)),
      global_mix_(weights.take("global_mix", {ports.encoder_layers}, Init::zeros)),
      audio_conv_(audio_convolution(weights, ports.encoder_width, config.width)),
      audio_norm_(weights, "audio_norm", config.width),
      input_(weights, "input", ports.codes + 1, config.width),
      time_(weights, "time", config.time_width, config.time_width),
      reference_(weights, "reference", config.shape_values + ports.codes, config.reference_width),
      summary_(weights, "summary", ports.encoder_width, config.summary_width),
      magnitude_(weights, "magnitude", 2, config.magnitude_width),
      final_modulation_(weights, "final_modulation", global_width(config), 2 * config.width,
                        kFromZero),
      output_(weights, "output", config.width, ports.codes, kFromZero) {
  const int64_t width = config.width;
  for (const int64_t frames : config.history_groups) {
    history_.emplace_back(weights, std::format("history.{}", history_.size()),
                          frames / config.tokens_per_group * width, width);
  }
  for (int64_t i = 0; i < config.blocks; ++i) {
    const std::string name = std::format("blocks.{}.", i);
    blocks_.push_back({
        .modulation = {weights, name + "modulation", global_width(config), 9 * width, kFromZero},
        .self_qkv = {weights, name + "self_qkv", width, 3 * width},
        .self_out = {weights, name + "self_out", width, width},
        .film_hidden = {weights, name + "film_hidden", 1, config.film_width, {.gelu = true}},
        .film_out = {weights, name + "film_out", config.film_width, 2 * width, kFromZero},
        .cross_q = {weights, name + "cross_q", width, width},
        .cross_kv = {weights, name + "cross_kv", width, 2 * width},
        .cross_out = {weights, name + "cross_out", width, width},
        .expand = {weights, name + "expand", width, config.feed_forward, {.gelu = true}},
        .contract = {weights, name + "contract", config.feed_forward, width},
    });
  }
}

Tensor FlowTransformer::embed(const Tensor& frames, const Tensor& labels) const {
  return input_(at::cat({frames, labels.unsqueeze(2)}, 2));
}

Tensor FlowTransformer::pack_history(const Inputs& inputs) const {
  auto groups =
      embed(inputs.history, inputs.history_labels).split_with_sizes(config_.history_groups, 1);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    groups[i] = history_[i](groups[i].reshape({groups[i].size(0), config_.tokens_per_group, -1}));
  }
  return at::cat(groups, 1);
}

Condition FlowTransformer::condition(const Inputs& inputs) const {
  const Tensor history = pack_history(inputs);
  const Tensor audio = audio_norm_(audio_conv_(mix_layers(inputs.features, local_mix_)));
  const Tensor summary = summary_(mix_layers(inputs.features.mean(2), global_mix_));
  const int64_t frames = inputs.labels.size(1);
  const int64_t heard = audio.size(1);

  const Tensor positions = at::arange(history.size(1) + heard, inputs.labels.options());
  const Tensor angles = phases(positions, config_.width / config_.heads / 2).unsqueeze(1);
  Condition condition(kFirstKeys);
  condition[kHistory] = history;
  condition[kLabels] = inputs.labels;
  condition[kGlobal] =
      at::cat({reference_(inputs.reference), summary, magnitude_(inputs.magnitude)}, 1);
  condition[kCosine] = at::cat({angles.cos(), angles.cos()}, 2).to(audio.options());
  condition[kSine] = at::cat({-angles.sin(), angles.sin()}, 2).to(audio.options());
  condition[kLocalMask] = nn::band_mask(frames, heard, config_.locality, audio.options());

  // Sound beyond the window takes the label of its last frame.
  const Tensor labels = at::pad(inputs.labels, {0, heard - frames}, "replicate").unsqueeze(2);
  for (const Block& block : blocks_) {
    const auto film = block.film_out(block.film_hidden(labels)).chunk(2, 2);
    const auto keys_values = block.cross_kv(at::addcmul(film[1], audio, film[0] + 1))
                                 .unflatten(2, {2, config_.heads, -1})
                                 .unbind(2);
    condition.push_back(rotate(keys_values[0], condition, history.size(1)));
    condition.push_back(keys_values[1]);
  }
  return condition;
}

Tensor FlowTransformer::forward(const Condition& condition, const Tensor& x,
                                const Tensor& time) const {
  const Tensor angles = phases(time * 1000, config_.time_width / 2);
  const Tensor global =
      at::silu(at::cat({time_(at::cat({angles.cos(), angles.sin()}, 1)), condition[kGlobal]}, 1))
          .unsqueeze(1);
  const int64_t past = condition[kHistory].size(1);
  const std::array sizes{past, x.size(1)};
  auto tokens = std::vector{condition[kHistory], embed(x, condition[kLabels])};
  Tensor h = at::cat(tokens, 1);

  std::size_t keys = kFirstKeys;
  for (const Block& block : blocks_) {
    const auto m = block.modulation(global).chunk(9, 2);
    const auto parts = block.self_qkv(modulate(h, m[0], m[1]))
                           .unflatten(2, {3 * config_.heads, -1})
                           .split(2 * config_.heads, 2);
    const auto query_key = rotate(parts[0], condition, 0).chunk(2, 2);
    const Tensor seen = nn::attend(query_key[0], query_key[1], parts[1]);
    tokens = at::addcmul(h, m[2], block.self_out(seen.flatten(2))).split_with_sizes(sizes, 1);

    const Tensor query =
        block.cross_q(modulate(tokens[1], m[3], m[4])).unflatten(2, {config_.heads, -1});
    const Tensor heard = nn::attend(rotate(query, condition, past), condition[keys],
                                    condition[keys + 1], condition[kLocalMask]);
    keys += 2;
    tokens[1] = at::addcmul(tokens[1], m[5], block.cross_out(heard.flatten(2)));

    // Nothing reads the history's tokens after the last block's attention.
    h = &block == &blocks_.back() ? tokens[1] : at::cat(tokens, 1);
    h = at::addcmul(h, m[8], block.contract(block.expand(modulate(h, m[6], m[7]))));
  }
  const auto m = final_modulation_(global).chunk(2, 2);
  return output_(modulate(h, m[0], m[1])).to(at::kFloat);
}

Tensor FlowTransformer::velocity(const Condition& condition, const Tensor& x,
                                 const Tensor& time) const {
  const Tensor output = forward(condition, x, time);
  return config_.predicts_motion ? (output - x) / (1 - time).view({-1, 1, 1}) : output;
}

}  // namespace embodiedhead::motion
