#pragma once

#include "head/flame.hpp"

namespace embodiedhead::eval {

/// MediaPipe's landmarks on the shipped face, in metres.
struct LandmarkRig {
  Tensor rest;    ///< [3, points]
  Tensor shapes;  ///< [52, 3, points]
};

LandmarkRig shipped_landmark_rig();

/// Arkit motion [frames, 60] in the dualtalk layout, with only the jaw's opening and the head.
Tensor jaw_and_head(const Tensor& arkit);

/// Finds the expression and jaw that move FLAME's MediaPipe landmarks as ARKit weights move ours.
class ArkitToFlame {
 public:
  ArkitToFlame(const head::Flame& flame, const LandmarkRig& ours);

  /// [frames, 60] to [frames, 56].
  [[nodiscard]] Tensor operator()(const Tensor& arkit) const;
  /// The root mean square distance, in metres, by which the landmarks still differ.
  [[nodiscard]] double residual(const Tensor& arkit) const;

 private:
  /// [frames, 3 * points]: how far FLAME's landmarks lie from rest, for `face` [frames, 53].
  [[nodiscard]] Tensor moved(const Tensor& face) const;

  head::Rig rig_;
  head::SurfacePoints points_;
  Tensor wanted_;  ///< [52, 3 * points]: our shapes, in FLAME's size and axes
  Tensor fit_;     ///< [52, 53]
};

}  // namespace embodiedhead::eval
