#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "base/fail.hpp"

namespace embodiedhead {

inline constexpr float kFullScale = 32768;

inline std::vector<float> to_floats(std::span<const std::int16_t> samples) {
  std::vector<float> floats(samples.size());
  std::ranges::transform(samples, floats.begin(), [](float sample) { return sample / kFullScale; });
  return floats;
}

inline std::int16_t to_int16(float sample) {
  return static_cast<std::int16_t>(
      std::lrint(std::clamp(sample * kFullScale, -kFullScale, kFullScale - 1)));
}

/// The bound is far above full scale, and far below overflow.
inline bool is_sound(std::span<const float> samples) {
  return std::ranges::all_of(samples, [](float sample) { return std::abs(sample) < 1e12F; });
}

inline void check_samples(std::span<const float> samples) {
  require(is_sound(samples), "samples must be finite, and should lie between -1 and 1");
}

}  // namespace embodiedhead
