#include "motion/transformer.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "nn/attention.hpp"

namespace embodiedhead::motion {
namespace {

using nn::Init;
using nn::modulate;

/// Places in a `Condition`. Each block's keys and values follow them.
constexpr std::size_t kHistory = 0;  // Its tokens or, with `nearest_frames`, its codes.
constexpr std::size_t kLabels = 1;
constexpr std::size_t kGlobal = 2;
constexpr std::size_t kCosine = 3;
constexpr std::size_t kSine = 4;
constexpr std::size_t kLocalMask = 5;
constexpr std::size_t kFirstKeys = 6;

constexpr int64_t kAudioKernel = 5;
constexpr nn::LinearOptions kFromZero{.init = Init::zeros};

MotionConfig checked(MotionConfig config) {
  config.check_transformer();
  return config;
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

FlowTransformer::FlowTransformer(const MotionConfig& config, const Ports& ports,
                                 nn::Weights& weights)
    : config_(checked(config)),
      regions_(config.regions ? std::ssize(ports.regions) : 1),
      local_mix_(weights.take("local_mix", {ports.encoder_layers}, Init::zeros)),
      global_mix_(weights.take("global_mix", {ports.encoder_layers}, Init::zeros)),
      audio_conv_(audio_convolution(weights, ports.encoder_width, config.width)),
      audio_norm_(weights, "audio_norm", config.width),
      input_(make_embeddings(ports, weights)),
      time_(weights, "time", config.time_width, config.time_width),
      reference_(weights, "reference", config.shape_values + ports.codes, config.reference_width),
      summary_(weights, "summary", ports.encoder_width, config.summary_width),
      magnitude_(weights, "magnitude", 2, config.magnitude_width),
      final_modulation_(weights, "final_modulation", global_width(config), 2 * config.width,
                        kFromZero),
      output_(weights, "output", config.width, ports.codes, kFromZero) {
  if (config.nearest_frames == 0) history_.emplace(config, regions_, weights);
  if (config.latents > 0) {
    latents_ = {{weights, "latents.by_sound", config.summary_width, config.latents},
                {weights, "latents.by_cues", 3 * ports.codes, config.latents},
                {weights, "latents.table", config.latents, global_width(config) - config.time_width,
                 kFromZero}};
  }
  for (int64_t i = 0; i < config.blocks; ++i) {
    blocks_.push_back(make_block(std::format("blocks.{}.", i), weights));
  }
}

std::vector<FlowTransformer::Embedding> FlowTransformer::make_embeddings(
    const Ports& ports, nn::Weights& weights) const {
  if (regions_ == 1) return {{Tensor(), {weights, "input", ports.codes + 1, config_.width}}};
  std::vector<Embedding> embeddings;
  for (std::vector<int64_t> columns : ports.regions) {
    columns.push_back(ports.codes);  // The label.
    embeddings.push_back({at::tensor(columns).to(weights.device()),
                          {weights, std::format("region_input.{}", embeddings.size()),
                           std::ssize(columns), config_.width / regions_}});
  }
  return embeddings;
}

FlowTransformer::Block FlowTransformer::make_block(const std::string& name,
                                                   nn::Weights& weights) const {
  const int64_t width = config_.width;
  const auto across_frames = [&](const std::string& layer, int64_t parts) {
    return nn::Linear(weights, name + (regions_ > 1 ? "region_" : "") + layer, width, parts * width,
                      {.groups = regions_});
  };
  const auto modulation = [&](const std::string& layer, int64_t parts) {
    return nn::Linear(weights, name + layer, global_width(config_), 3 * parts * width, kFromZero);
  };
  const auto film = [&] {
    return Film{{weights, name + "film_hidden", 1, config_.film_width, {.gelu = true}},
                {weights, name + "film_out", config_.film_width, 2 * width, kFromZero}};
  };
  Block block{
      .modulation = modulation("modulation", 3),
      .self = {across_frames("self_qkv", 3), across_frames("self_out", 1)},
      .film = config_.label_film ? std::optional(film()) : std::nullopt,
      .cross_q = {weights, name + "cross_q", width, width},
      .cross_kv = {weights, name + "cross_kv", width, 2 * width},
      .cross_out = {weights, name + "cross_out", width, width},
      .expand = {weights, name + "expand", width, config_.feed_forward, {.gelu = true}},
      .contract = {weights, name + "contract", config_.feed_forward, width},
  };
  if (config_.clip_attention) {
    block.clip = {modulation("clip_modulation", 1),
                  {across_frames("clip_qkv", 3), across_frames("clip_out", 1)}};
  }
  if (config_.nearest_frames > 0) block.recall_kv = across_frames("recall_kv", 2);
  return block;
}

Tensor FlowTransformer::embed(const Tensor& frames, const Tensor& labels) const {
  const Tensor label = config_.label_input ? labels : at::zeros_like(labels);
  const Tensor all = at::cat({frames, label.unsqueeze(2)}, 2);
  if (regions_ == 1) return input_.front().map(all);
  std::vector<Tensor> parts;
  parts.reserve(input_.size());
  for (const auto& [columns, map] : input_) parts.push_back(map(all.index_select(2, columns)));
  return at::cat(parts, 2);
}

Tensor FlowTransformer::global_condition(const Inputs& inputs) const {
  const Tensor summary = summary_(mix_layers(inputs.features.mean(2), global_mix_));
  Tensor global = at::cat({reference_(inputs.reference), summary, magnitude_(inputs.magnitude)}, 1);
  if (!latents_) return global;
  Tensor shares = latents_->by_sound(summary).softmax(1);
  if (inputs.cues.defined()) {
    const auto sources = inputs.latent_sources.chunk(2, 1);
    shares =
        sources[0] * shares + sources[1] * latents_->by_cues(inputs.cues.flatten(1)).softmax(1);
  }
  return global + latents_->table(shares);
}

Tensor FlowTransformer::split_heads(const Tensor& x, int64_t parts) const {
  return x.unflatten(2, {regions_, parts, -1})
      .transpose(2, 3)
      .reshape({x.size(0), x.size(1), parts * config_.heads, -1});
}

std::array<Tensor, 3> FlowTransformer::project(const SelfAttention& attention, const Tensor& x,
                                               const Condition& condition, int64_t start) const {
  const auto parts = split_heads(attention.qkv(x), 3).split(2 * config_.heads, 2);
  const auto query_key = rotate(parts[0], condition, start).chunk(2, 2);
  return {query_key[0], query_key[1], parts[1]};
}

Condition FlowTransformer::condition(const Inputs& inputs) const {
  const Tensor frames_before = embed(inputs.history, inputs.history_labels);
  const Tensor audio = audio_norm_(audio_conv_(mix_layers(inputs.features, local_mix_)));
  Condition condition(kFirstKeys);
  condition[kHistory] = history_ ? (*history_)(frames_before) : inputs.history;
  const int64_t past = condition[kHistory].size(1);
  const int64_t frames = inputs.labels.size(1);
  const int64_t heard = audio.size(1);

  const Tensor positions = at::arange(past + heard, inputs.labels.options());
  const Tensor angles = phases(positions, config_.width / config_.heads / 2).unsqueeze(1);
  condition[kLabels] = inputs.labels;
  condition[kGlobal] = global_condition(inputs);
  condition[kCosine] = at::cat({angles.cos(), angles.cos()}, 2).to(audio.options());
  condition[kSine] = at::cat({-angles.sin(), angles.sin()}, 2).to(audio.options());
  condition[kLocalMask] = nn::band_mask(frames, heard, config_.locality, audio.options());

  const auto keep = [&](const Tensor& keys_values, int64_t start) {
    const auto halves = keys_values.chunk(2, 2);
    condition.push_back(rotate(halves[0], condition, start));
    condition.push_back(halves[1]);
  };
  // Sound beyond the window takes the label of its last frame.
  const Tensor labels = at::pad(inputs.labels, {0, heard - frames}, "replicate").unsqueeze(2);
  for (const Block& block : blocks_) {
    if (block.recall_kv) keep(split_heads((*block.recall_kv)(frames_before), 2), 0);
    Tensor labelled = audio;
    if (block.film) {
      const auto film = block.film->out(block.film->hidden(labels)).chunk(2, 2);
      labelled = at::addcmul(film[1], audio, film[0] + 1);
    }
    keep(block.cross_kv(labelled).unflatten(2, {2 * config_.heads, -1}), past);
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
  const std::array sizes{history_ ? past : 0, x.size(1)};
  Tensor h = embed(x, condition[kLabels]);
  if (history_) h = at::cat({condition[kHistory], h}, 1);
  const Tensor places =
      history_ ? Tensor() : nearest_frames(x, condition[kHistory], config_.nearest_frames);

  const Tensor* kept = &condition[kFirstKeys];
  for (const Block& block : blocks_) {
    const auto m = block.modulation(global).chunk(9, 2);
    const auto [query, key, value] =
        project(block.self, modulate(h, m[0], m[1]), condition, past - sizes[0]);
    Tensor seen = nn::attend(query, key, value);
    if (block.recall_kv) {
      seen = seen + attend_at(places, query, kept[0], kept[1]);
      kept += 2;
    }
    auto tokens = at::addcmul(h, m[2], block.self.out(seen.flatten(2))).split_with_sizes(sizes, 1);
    Tensor& window = tokens[1];

    if (block.clip) {
      const auto c = block.clip->modulation(global).chunk(3, 2);
      const auto& attention = block.clip->attention;
      const auto [q, k, v] = project(attention, modulate(window, c[0], c[1]), condition, past);
      window = at::addcmul(window, c[2], attention.out(nn::attend(q, k, v).flatten(2)));
    }

    const Tensor asked =
        block.cross_q(modulate(window, m[3], m[4])).unflatten(2, {config_.heads, -1});
    const Tensor heard =
        nn::attend(rotate(asked, condition, past), kept[0], kept[1], condition[kLocalMask]);
    kept += 2;
    window = at::addcmul(window, m[5], block.cross_out(heard.flatten(2)));

    // Nothing reads the history's tokens after the last block's attention.
    h = &block == &blocks_.back() ? window : at::cat(tokens, 1);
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
