#pragma once

#include "base/random.hpp"
#include "data/gesture_bank.hpp"
#include "data/take.hpp"

namespace embodiedhead::data {

/// Everything that the network learns from one take.
struct Performance {
  Track motion;
  Track noise;      ///< Where the flow starts; standard normal, with the shape of `motion`.
  Track labels;     ///< One row.
  Track magnitude;  ///< Two rows: rotation and translation.
};

/// Two rows: how far the head has turned and moved since the frame before, where 1 is a lot.
Track head_magnitude(const Track& motion, const head::Layout& layout);

/// A take whose motion was all tracked, labelled as speaking.
Performance as_recorded(const Take& take, const head::Layout& layout, Random& random);

/// A take's lips, with new turns of speaking and listening and new gestures at every call, so that
/// the network cannot learn a head's path by heart.
Performance improvise(const Take& take, const GestureBank& bank, Random& random);

}  // namespace embodiedhead::data
