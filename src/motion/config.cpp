#include "motion/config.hpp"

#include <algorithm>

namespace embodiedhead::motion {
namespace {

constexpr double kLargestSize = 16384;
constexpr double kMostBlocks = 256;
constexpr double kMostCodes = 1024;
constexpr double kLongestHistory = 10'000;
constexpr std::int64_t kMostWeights = 1'000'000'000;

/// Those in its matrices, to within a few percent.
std::int64_t count_weights(const MotionConfig& c) {
  const std::int64_t global =
      c.time_width + c.reference_width + c.summary_width + c.magnitude_width;
  const std::int64_t block = 9 * global + 8 * c.width + 2 * c.feed_forward + 2 * c.film_width +
                             (c.clip_attention ? 3 * global + 4 * c.width : 0);
  return c.width * (c.blocks * block + c.history_frames() / c.tokens_per_group * c.width) +
         global * c.latents;
}

}  // namespace

void MotionConfig::check_sizes() const {
  const Json all = *this;
  for (const auto& [key, value] : all.items()) {
    if (!value.is_number()) continue;
    require_within(key.c_str(), value, 0, key == "blocks" ? kMostBlocks : kLargestSize);
  }
  for (const auto& groups : {history_groups, far_history}) {
    for (const std::int64_t frames : groups)
      require_within("a group of history", static_cast<double>(frames), 1, kLongestHistory);
  }
  require_within("the history's length", static_cast<double>(history_frames()), 0, kLongestHistory);
  require_within("the number of codes", static_cast<double>(codes.size()), 0, kMostCodes);
}

void MotionConfig::check_transformer() const {
  check_sizes();
  require(std::min({blocks, width, heads, feed_forward, film_width, time_width, reference_width,
                    summary_width, magnitude_width, tokens_per_group}) > 0,
          "the motion model's sizes must be positive");
  require(width % (2 * heads) == 0 && time_width % 2 == 0,
          "the motion model's heads and time_width must have even widths");
  const auto splits = [&](std::int64_t frames) { return frames % tokens_per_group == 0; };
  require(!history_groups.empty() && std::ranges::all_of(history_groups, splits) &&
              std::ranges::all_of(far_history, splits),
          "each history group must be a multiple of tokens_per_group");
  require(nearest_frames <= history_frames(), "nearest_frames is more than the history holds");
  require(!regions || heads % 3 == 0, "with regions, heads must be a multiple of 3");
  require(count_weights(*this) <= kMostWeights, "the motion model is limited to a billion weights");
}

}  // namespace embodiedhead::motion
