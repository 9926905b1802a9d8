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

  // Either of these may be undefined.
  Tensor joint_shapes;  ///< [shapes, joints, 3]: how the shapes move the joints
  /// [9 * (joints - 1), 3, vertices], weighted by R - I of each joint after the first
  Tensor correctives;

  /// `motion` [batch, values] to vertices [batch, 3, vertices].
  [[nodiscard]] Tensor pose(const Tensor& motion) const;
  [[nodiscard]] Rig to(at::Device device) const;
  /// The same rig, with only these vertices.
  [[nodiscard]] Rig only(const Tensor& vertices) const;
};

/// Gives a rig of the arkit layout two joints: the body, and a head that turns about `pivot` [3].
/// `share` [vertices] is how much of the head's motion each vertex follows.
void attach_head(Rig& rig, const Tensor& pivot, const Tensor& share);

/// Axis-angle vectors [..., 3] to rotation matrices [..., 3, 3].
Tensor rodrigues(const Tensor& axis_angles);

}  // namespace embodiedhead::head
