#pragma once

#include <Eigen/Core>

#include <array>

namespace embodiedhead::fit {

using Eigen::Vector2f;
using Eigen::Vector3f;

/// MediaPipe's 468 face points, then five for each iris, one to a column.
using Landmarks = Eigen::Matrix3Xf;

/// Positions in `Landmarks`. Contours run from the picture's left to its right.
namespace mark {

inline constexpr int kFacePoints = 468;
inline constexpr int kPoints = 478;
inline constexpr int kRightEyeCorner = 33;
inline constexpr int kLeftEyeCorner = 263;
inline constexpr int kForehead = 10;
inline constexpr int kChin = 152;
inline constexpr int kBridge = 168;
inline constexpr int kUnderNose = 2;
inline constexpr int kRightEar = 234;
inline constexpr int kLeftEar = 454;
inline constexpr int kUpperLip = 13;
inline constexpr int kLowerLip = 14;

/// Four rings, from the opening out to the lip's border.
using LipRings = std::array<std::array<int, 11>, 4>;
inline constexpr LipRings kUpperLipRings{{{78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308},
                                          {62, 183, 42, 41, 38, 12, 268, 271, 272, 407, 292},
                                          {76, 184, 74, 73, 72, 11, 302, 303, 304, 408, 306},
                                          {61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291}}};
inline constexpr LipRings kLowerLipRings{{{78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308},
                                          {62, 96, 89, 179, 86, 15, 316, 403, 319, 325, 292},
                                          {76, 77, 90, 180, 85, 16, 315, 404, 320, 307, 306},
                                          {61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291}}};

struct Eye {
  std::array<int, 9> upper_lid;
  std::array<int, 9> lower_lid;
  int iris;  ///< Its centre. Four points of its rim follow.
  int brow;
};
/// The subject's right eye, then the left.
inline constexpr std::array<Eye, 2> kEyes{{{{33, 246, 161, 160, 159, 158, 157, 173, 133},
                                            {33, 7, 163, 144, 145, 153, 154, 155, 133},
                                            468,
                                            52},
                                           {{362, 398, 384, 385, 386, 387, 388, 466, 263},
                                            {362, 382, 381, 380, 374, 373, 390, 249, 263},
                                            473,
                                            282}}};

inline constexpr std::array kJawLine{234, 93,  132, 58,  172, 136, 150, 149, 176, 148, 152,
                                     377, 400, 378, 379, 365, 397, 288, 361, 323, 454};
inline constexpr std::array kHairLine{356, 389, 251, 284, 332, 297, 338, 10,
                                      109, 67,  103, 54,  21,  162, 127};
/// Points that expressions hardly move.
inline constexpr std::array kSkull{33,  133, 362, 263, 168, 6,   197, 195, 5,   10, 109,
                                   338, 127, 356, 234, 454, 162, 389, 143, 372, 21, 251};

}  // namespace mark
}  // namespace embodiedhead::fit
