#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

/// The shipped motion layout: ARKit's 52 weights in Live Link order, head pose and gaze.
/// Axes are FLAME's: x is the subject's left, y is up and z is toward the viewer.
namespace embodiedhead::head::arkit {

// clang-format off
#define EMBODIEDHEAD_ARKIT_VALUES(X)                                                               \
  X(eyeBlinkLeft) X(eyeLookDownLeft) X(eyeLookInLeft) X(eyeLookOutLeft) X(eyeLookUpLeft)           \
  X(eyeSquintLeft) X(eyeWideLeft) X(eyeBlinkRight) X(eyeLookDownRight) X(eyeLookInRight)           \
  X(eyeLookOutRight) X(eyeLookUpRight) X(eyeSquintRight) X(eyeWideRight)                           \
  X(jawForward) X(jawLeft) X(jawRight) X(jawOpen)                                                  \
  X(mouthClose) X(mouthFunnel) X(mouthPucker) X(mouthLeft) X(mouthRight) X(mouthSmileLeft)         \
  X(mouthSmileRight) X(mouthFrownLeft) X(mouthFrownRight) X(mouthDimpleLeft) X(mouthDimpleRight)   \
  X(mouthStretchLeft) X(mouthStretchRight) X(mouthRollLower) X(mouthRollUpper) X(mouthShrugLower)  \
  X(mouthShrugUpper) X(mouthPressLeft) X(mouthPressRight) X(mouthLowerDownLeft)                    \
  X(mouthLowerDownRight) X(mouthUpperUpLeft) X(mouthUpperUpRight)                                  \
  X(browDownLeft) X(browDownRight) X(browInnerUp) X(browOuterUpLeft) X(browOuterUpRight)           \
  X(cheekPuff) X(cheekSquintLeft) X(cheekSquintRight) X(noseSneerLeft) X(noseSneerRight)           \
  X(tongueOut)                                                                                     \
  X(headPitch) X(headYaw) X(headRoll) X(headX) X(headY) X(headZ) X(gazePitch) X(gazeYaw)

#define EMBODIEDHEAD_ENUMERATOR(name) name,
#define EMBODIEDHEAD_STRING(name) #name,
/// Head rotation is an axis-angle vector in radians, and its position is in metres. Gaze is
/// measured from the camera, not the head, so zero is eye contact. Positive pitch is down.
enum Value : std::uint8_t { EMBODIEDHEAD_ARKIT_VALUES(EMBODIEDHEAD_ENUMERATOR) kValues };  // NOLINT(cppcoreguidelines-use-enum-class)
inline constexpr std::array<std::string_view, kValues> kNames{EMBODIEDHEAD_ARKIT_VALUES(EMBODIEDHEAD_STRING)};
#undef EMBODIEDHEAD_STRING
#undef EMBODIEDHEAD_ENUMERATOR
#undef EMBODIEDHEAD_ARKIT_VALUES
// clang-format on

inline constexpr int kWeights = headPitch;
/// How far an eye turns, in radians, at an eyeLook weight of 1.
inline constexpr float kFullLook = 0.55F;

using Pose = std::array<float, kValues>;

/// Makes one frame consistent: weights lie in [0, 1], the lips do not cross, and the eyeLook
/// weights carry the gaze as seen from the turned head.
void settle(std::span<float> frame);

}  // namespace embodiedhead::head::arkit
