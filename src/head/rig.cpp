#include "head/rig.hpp"

namespace embodiedhead::head {

Tensor rodrigues(const Tensor& axis_angles) {
  const Tensor angle =
      (axis_angles.square().sum(-1, /*keepdim=*/true) + 1e-16).sqrt().unsqueeze(-1);
  const Tensor axis = axis_angles.unsqueeze(-2) / angle;
  auto shape = axis.sizes().vec();
  shape[shape.size() - 2] = 3;
  const Tensor identity = at::eye(3, axis.options()).expand(shape);
  const Tensor cross = at::linalg_cross(identity, axis);
  return angle.cos() * identity + angle.sin() * cross + (1 - angle.cos()) * axis.mT() * axis;
}

Tensor Rig::pose(const Tensor& motion) const {
  const int64_t batch = motion.size(0);
  const Tensor shaped =
      at::addmm(rest.flatten(), motion.slice(1, 0, shapes.size(0)), shapes.flatten(1))
          .view({batch, 3, -1});
  const Tensor turns = rodrigues(motion.mm(rotations.flatten(1)).view({batch, -1, 3}));
  const Tensor pivots = joints.unsqueeze(2);
  const Tensor shifts =
      motion.mm(translations.flatten(1)).view({batch, -1, 3, 1}) + pivots - turns.matmul(pivots);

  auto turn = turns.unbind(1);
  auto shift = shifts.unbind(1);
  Tensor posed = at::zeros_like(shaped);
  for (int64_t joint = 0; joint < std::ssize(parents); ++joint) {
    if (const int64_t parent = parents[joint]; parent >= 0) {
      shift[joint] = shift[parent].baddbmm(turn[parent], shift[joint]);
      turn[joint] = turn[parent].bmm(turn[joint]);
    }
    posed.addcmul_(shift[joint].baddbmm(turn[joint], shaped), skin[joint]);
  }
  return posed;
}

}  // namespace embodiedhead::head
