#pragma once

#include <vector>

#include "data/take.hpp"

namespace embodiedhead::data {

/// The take's 16 kHz sound. An augmented take is varied in gain, tone, room, bandwidth and noise.
std::vector<float> take_sound(const Take& take);

}  // namespace embodiedhead::data
