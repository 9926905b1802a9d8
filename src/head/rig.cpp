#include "head/rig.hpp"

#include "head/arkit.hpp"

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
  const Tensor weights = motion.slice(1, 0, shapes.size(0));
  const Tensor turns = rodrigues(motion.mm(rotations.flatten(1)).view({batch, -1, 3}));
  Tensor shaped = at::addmm(rest.flatten(), weights, shapes.flatten(1));
  if (correctives.defined()) {
    const Tensor bends = turns.slice(1, 1) - at::eye(3, turns.options());
    shaped = at::addmm(shaped, bends.flatten(1), correctives.flatten(1));
  }
  shaped = shaped.view({batch, 3, -1});
  Tensor pivots = joints.unsqueeze(2);
  if (joint_shapes.defined()) {
    pivots = pivots + weights.mm(joint_shapes.flatten(1)).view({batch, -1, 3, 1});
  }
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

void attach_head(Rig& rig, const Tensor& pivot, const Tensor& share) {
  constexpr float kBodyShift = 0.6F;  // The shoulders sway with the head, but never turn with it.
  rig.parents = {-1, 0};
  rig.joints = pivot.repeat({2, 1});
  rig.skin = at::stack({1 - share, share});
  rig.rotations = at::zeros({arkit::kValues, 2, 3});
  rig.translations = at::zeros({arkit::kValues, 2, 3});
  for (int axis = 0; axis < 3; ++axis) {
    rig.rotations[arkit::headPitch + axis][1][axis] = 1;
    rig.translations[arkit::headX + axis].select(1, axis) =
        at::tensor({kBodyShift, 1 - kBodyShift});
  }
}

Rig Rig::to(at::Device device) const {
  Rig moved = *this;
  for (Tensor* tensor : {&moved.rest, &moved.shapes, &moved.joints, &moved.skin, &moved.rotations,
                         &moved.translations, &moved.joint_shapes, &moved.correctives}) {
    if (tensor->defined()) *tensor = tensor->to(device);
  }
  return moved;
}

Rig Rig::only(const Tensor& vertices) const {
  Rig part = *this;
  for (Tensor* tensor : {&part.rest, &part.shapes, &part.skin, &part.correctives}) {
    if (tensor->defined()) *tensor = tensor->index_select(-1, vertices);
  }
  return part;
}

}  // namespace embodiedhead::head
