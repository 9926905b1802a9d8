#pragma once

#include <embodiedhead/frame.hpp>

#include <chrono>
#include <cstdint>

namespace embodiedhead {

inline constexpr int kFrameRate = kFramesPerSecond;
inline constexpr std::chrono::milliseconds kFrameTime(1000 / kFrameRate);
inline constexpr int kModelRate = 16000;  ///< Of all sound inside the core.
inline constexpr std::int64_t kFrameSamples = kModelRate / kFrameRate;

/// The first sample of `frame`. Counting from zero keeps any rate from drifting.
constexpr std::int64_t first_sample(std::int64_t frame, int rate) {
  return frame * rate / kFrameRate;
}

/// The fewest frames that hold `samples`.
constexpr std::int64_t frames_holding(std::int64_t samples, int rate) {
  return (samples * kFrameRate + rate - 1) / rate;
}

}  // namespace embodiedhead
