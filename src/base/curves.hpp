#pragma once

#include <algorithm>

namespace embodiedhead {

/// 0 at `from`, 1 at `to`, and level at both. Either may be the larger.
constexpr float ramp(float x, float from, float to) {
  const float t = std::clamp((x - from) / (to - from), 0.0F, 1.0F);
  return t * t * (3 - 2 * t);
}

constexpr float square(float x) { return x * x; }

}  // namespace embodiedhead
