#pragma once

#include <vector>

#include "nn/tensor.hpp"

namespace embodiedhead::head {

/// Blend shapes and linear skinning, in metres.
struct Rig {
  Tensor rest;          ///< [3, vertices]
  Tensor shapes;        ///< [shapes, 3, vertices], weighted by the layout's first values
  Tensor joints;        ///< [joints, 3]
  Tensor skin;          ///< [joints, vertices]
  Tensor rotations;     ///< [values, joints, 3]: each value's part in each joint's axis-angle
  Tensor translations;  ///< [values, joints, 3]
  std::vector<int64_t> parents;  ///< -1 for a root. Parents come before their children.

  /// `motion` [batch, values] to vertices [batch, 3, vertices].
  [[nodiscard]] Tensor pose(const Tensor& motion) const;
};

/// Axis-angle vectors [..., 3] to rotation matrices [..., 3, 3].
Tensor rodrigues(const Tensor& axis_angles);

}  // namespace embodiedhead::head
