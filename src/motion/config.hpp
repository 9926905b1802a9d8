#pragma once

#include <cstdint>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace embodiedhead::motion {

/// One number that the network samples, and the layout values that it stands for.
struct Code {
  std::vector<std::string> values;  ///< They all move together, as the two eyelids do.
  float scale = 1;
  /// The share of a value that is carried into the next frame, so that the code holds only the
  /// rest. Near 1, motion is continuous across windows and cannot drift, whatever is sampled.
  float carry = 0;
  /// Scales its starting noise when serving. At 0 it is the likeliest motion, whatever the seed.
  float temperature = 1;
};
EMBODIEDHEAD_SETTINGS(Code, values, scale, carry, temperature)

/// The defaults are the paper's.
struct MotionConfig {
  std::int64_t blocks = 8;
  std::int64_t width = 448;
  std::int64_t heads = 8;
  std::int64_t feed_forward = 1792;
  std::int64_t film_width = 112;
  std::int64_t time_width = 448;
  std::int64_t reference_width = 112;
  std::int64_t summary_width = 224;
  std::int64_t magnitude_width = 112;
  std::int64_t shape_values = 100;
  std::vector<std::int64_t> history_groups{40, 20, 10, 5};  ///< In frames, oldest first.
  std::int64_t tokens_per_group = 5;
  std::int64_t locality = 2;
  /// Whether the last layer gives the clean motion, from which the velocity follows. A small
  /// network then need not learn to cancel the noise exactly.
  bool predicts_motion = false;
  std::vector<Code> codes;              ///< Empty means one for each of the layout's values.
  std::map<std::string, float> scales;  ///< Of those default codes, by group. The rest have 1.

  // The paper's ablations.
  bool label_input = true;
  bool label_film = true;

  // From Loopy.
  std::vector<std::int64_t> far_history;  ///< Segments before the history's groups, oldest first.
  bool clip_attention = false;            ///< A second self-attention, within the window alone.
  std::int64_t latents = 0;               ///< The size of a learned table that the sound looks up.

  // From Input-Aware Sparse Attention.
  /// If not 0, each frame sees only this many of the past, in place of the history's tokens.
  std::int64_t nearest_frames = 0;
  bool regions = false;  ///< Across frames, each region of the face sees only itself.

  [[nodiscard]] std::int64_t history_frames() const {
    return std::reduce(far_history.begin(), far_history.end()) +
           std::reduce(history_groups.begin(), history_groups.end());
  }

  /// Throws if a size is past the limits, which hold for TorchScript too.
  void check_sizes() const;
  /// Throws unless the sizes also fit together as our transformer.
  void check_transformer() const;
};
EMBODIEDHEAD_SETTINGS(MotionConfig, blocks, width, heads, feed_forward, film_width, time_width,
                      reference_width, summary_width, magnitude_width, shape_values, history_groups,
                      tokens_per_group, locality, predicts_motion, codes, scales, label_input,
                      label_film, far_history, clip_attention, latents, nearest_frames, regions)

}  // namespace embodiedhead::motion
