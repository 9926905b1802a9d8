#pragma once

namespace embodiedhead {

inline constexpr int kLowestRate = 4000;  ///< Of any sound, in Hz.
inline constexpr int kHighestRate = 384000;
inline constexpr int kSmallestSize = 16;  ///< Of a picture's side, in pixels.
inline constexpr int kLargestSize = 2048;
inline constexpr int kMostSteps = 100;
inline constexpr int kMostThreads = 1024;
inline constexpr double kLeastExpressive = 0.25;
inline constexpr double kMostExpressive = 2;
inline constexpr int kLongestQueueSeconds = 3600;  ///< Of speech waiting to be played.

}  // namespace embodiedhead
