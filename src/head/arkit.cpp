#include "head/arkit.hpp"

#include <algorithm>

namespace embodiedhead::head::arkit {

void settle(std::span<float> frame) {
  const float down = (frame[gazePitch] - frame[headPitch]) / kFullLook;
  const float left = (frame[gazeYaw] - frame[headYaw]) / kFullLook;
  frame[eyeLookDownLeft] = frame[eyeLookDownRight] = down;
  frame[eyeLookUpLeft] = frame[eyeLookUpRight] = -down;
  frame[eyeLookOutLeft] = frame[eyeLookInRight] = left;
  frame[eyeLookInLeft] = frame[eyeLookOutRight] = -left;
  for (float& weight : frame.first(kWeights)) weight = std::clamp(weight, 0.0F, 1.0F);
  frame[mouthClose] = std::min(frame[mouthClose], frame[jawOpen]);
}

}  // namespace embodiedhead::head::arkit
