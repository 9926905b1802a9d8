#pragma once

#include <vector>

#include "data/config.hpp"
#include "data/track.hpp"

namespace embodiedhead::data {

/// What recorded people do with their heads, eyes and brows, ready to lay under other speech.
/// Clips are in the arkit layout and wander about zero.
struct GestureBank {
  std::vector<Track> talking;
  std::vector<Track> attending;
  std::vector<float> blink;  ///< The lids' closure in each frame of one blink.
  std::vector<float> nod;    ///< The head's pitch in each frame of one group of nods.
};

GestureBank read_gesture_bank(const GestureConfig& config, const Folders& folders);

}  // namespace embodiedhead::data
