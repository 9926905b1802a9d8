#include "fit/tracker.hpp"

#include <Eigen/Geometry>

#include <algorithm>

#include "base/curves.hpp"
#include "base/fail.hpp"
#include "fit/blend_shapes.hpp"

namespace embodiedhead::fit {
namespace {

using enum head::arkit::Value;
using head::arkit::kWeights;
using head::arkit::Pose;

Landmarks y_up(const Landmarks& pixels) { return Vector3f(1, -1, -1).asDiagonal() * pixels; }

/// The similarity that carries the skull of `from` onto that of `to`.
Eigen::Affine3f skull_alignment(const Landmarks& from, const Landmarks& to) {
  const auto skull = [](const Landmarks& points) -> Landmarks {
    return points(Eigen::placeholders::all, mark::kSkull);
  };
  return Eigen::Affine3f(Eigen::umeyama(skull(from), skull(to)));
}

Landmarks facing_front(const Landmarks& points) {
  const Vector3f across = points.col(mark::kLeftEyeCorner) - points.col(mark::kRightEyeCorner);
  const Vector3f up = points.col(mark::kForehead) - points.col(mark::kChin);
  Eigen::Matrix3f axes;
  axes.row(0) = across.normalized();
  axes.row(2) = across.cross(up).normalized();
  axes.row(1) = axes.row(2).cross(axes.row(0));
  return axes * (points.colwise() - (points.col(mark::kRightEyeCorner) + across / 2)) /
         across.norm();
}

/// How much each coordinate counts. Depth is a guess, and the edges of lips and lids matter most.
Landmarks trust() {
  Landmarks weights = Vector3f(1, 1, 0.05).replicate(1, mark::kPoints);
  const auto stress = [&](std::span<const int> indices, float factor) {
    for (const int index : indices) weights.col(index).head<2>().setConstant(factor);
  };
  stress(mark::kUpperLipRings.front(), 8);
  stress(mark::kLowerLipRings.front(), 8);
  stress(std::array{mark::kUpperLip, mark::kLowerLip}, 30);
  for (const auto& eye : mark::kEyes) {
    stress(eye.upper_lid, 12);
    stress(eye.lower_lid, 12);
    stress(std::array{eye.iris}, 200);
  }
  return weights;
}

/// Shapes that speech seldom uses cost more, so that the common ones explain what they can.
Eigen::VectorXf prior() {
  Eigen::VectorXf cost = Eigen::VectorXf::Constant(kWeights, 0.006);
  for (const auto rare : {jawForward, mouthDimpleLeft, mouthDimpleRight, cheekPuff, mouthShrugUpper,
                          mouthShrugLower, noseSneerLeft, noseSneerRight, cheekSquintLeft,
                          cheekSquintRight, mouthFrownLeft, mouthFrownRight}) {
    cost[rare] = 0.1;
  }
  return cost;
}

}  // namespace

Face resting_face(std::span<const Footage> videos) {
  std::vector<const Landmarks*> seen;
  for (const auto& video : videos) {
    for (const auto& frame : video) {
      if (frame) seen.push_back(&*frame);
    }
  }
  require(!seen.empty(), "no face to track");
  std::ranges::stable_sort(seen, {}, [](const Landmarks* p) {
    return (p->col(mark::kUpperLip) - p->col(mark::kLowerLip)).head<2>().norm() /
           (p->col(mark::kLeftEyeCorner) - p->col(mark::kRightEyeCorner)).norm();
  });
  const auto third = (std::ssize(seen) + 2) / 3;
  const auto count = std::min<Eigen::Index>(third, 1001);
  const Landmarks guide = facing_front(y_up(*seen[third / 2]));
  Eigen::MatrixXf samples(count, guide.size());
  for (Eigen::Index i = 0; i < count; ++i) {
    const Landmarks points = y_up(*seen[i * third / count]);
    samples.row(i) = (skull_alignment(points, guide) * points).reshaped();
  }
  for (auto values : samples.colwise()) {
    std::nth_element(values.begin(), values.begin() + count / 2, values.end());
  }
  return with_lips_shut(Face(facing_front(samples.row(count / 2).reshaped(3, mark::kPoints))));
}

Eigen::MatrixXf landmark_shapes(const Face& rest) {
  Eigen::MatrixXf shapes = Eigen::MatrixXf::Zero(Eigen::Index{3} * mark::kPoints, kWeights);
  for (Eigen::Index i = 0; i < mark::kFacePoints; ++i) {
    shapes.middleRows<3>(3 * i) =
        skin_offsets(rest, rest.points.col(i).head<2>(), rest.band_of(static_cast<int>(i)));
  }
  for (const int side : {0, 1}) {
    shapes.middleRows<3>(Eigen::Index{3} * mark::kEyes.at(side).iris) = iris_offsets(side);
  }
  return shapes;
}

Tracker::Tracker(std::span<const Footage> videos) : rest_(resting_face(videos)) {
  Eigen::MatrixXf shapes = landmark_shapes(rest_);
  // Solving for "jaw down, lips shut" in place of mouthClose means that the lips can never cross.
  shapes.col(mouthClose) += shapes.col(jawOpen);
  projection_ = shapes.transpose() * trust().reshaped().asDiagonal();
  normal_ = projection_ * shapes;
  normal_.diagonal() += prior();
}

Pose Tracker::fit(const Landmarks& pixels) const {
  const Landmarks points = y_up(pixels);
  const Eigen::Affine3f placement = skull_alignment(rest_.points, points);
  const Landmarks moved = placement.inverse() * points - rest_.points;

  Pose pose{};
  Eigen::Map<Eigen::VectorXf> weights(pose.data(), kWeights);
  Eigen::VectorXf slope = projection_ * moved.reshaped();
  constexpr int kSweeps = 150;  // Of coordinate descent, which keeps each weight within [0, 1].
  for (int step = 0; step < kSweeps * kWeights; ++step) {
    const int i = step % kWeights;
    const float next = std::clamp(weights[i] + slope[i] / normal_(i, i), 0.0F, 1.0F);
    slope -= normal_.col(i) * (next - weights[i]);
    weights[i] = next;
  }
  pose[jawOpen] = std::min(1.0F, pose[jawOpen] + pose[mouthClose]);

  // Behind a shut lid the iris network guesses low, which would pass half a blink off as a glance.
  for (const auto& [blink, down] :
       {std::pair{eyeBlinkLeft, eyeLookDownLeft}, {eyeBlinkRight, eyeLookDownRight}}) {
    const float mistaken = pose[down] * ramp(pose[blink], 0.1, 0.3);
    pose[down] -= mistaken;
    pose[blink] = std::min(1.0F, pose[blink] + mistaken / 2);
  }

  const float scale = placement.linear().col(0).norm();
  const Eigen::AngleAxisf turn(Eigen::Matrix3f(placement.linear() / scale));
  Vector3f::Map(&pose[headPitch]) = turn.axis() * turn.angle();
  Vector2f::Map(&pose[headX]) = (placement * rest_.pivot()).head<2>();
  pose[headZ] = scale;  // Both stay in pixels until `track` has seen the whole video.

  const auto look = [&](auto a, auto b, auto against_a, auto against_b) {
    return (pose[a] + pose[b] - pose[against_a] - pose[against_b]) * head::arkit::kFullLook / 2;
  };
  pose[gazePitch] =
      pose[headPitch] + look(eyeLookDownLeft, eyeLookDownRight, eyeLookUpLeft, eyeLookUpRight);
  pose[gazeYaw] =
      pose[headYaw] + look(eyeLookOutLeft, eyeLookInRight, eyeLookInLeft, eyeLookOutRight);
  return pose;
}

std::vector<Pose> Tracker::track(const Footage& video) const {
  using Values = Eigen::Vector<float, head::arkit::kValues>;
  std::vector<Pose> poses(video.size());
  const auto values = [&](std::size_t frame) { return Values::Map(poses[frame].data()); };
  std::optional<std::size_t> last_seen;
  for (std::size_t frame = 0; frame < video.size(); ++frame) {
    const auto& landmarks = video[frame];
    if (!landmarks) {
      if (last_seen) poses[frame] = poses[*last_seen];
      continue;
    }
    poses[frame] = fit(*landmarks);
    const std::size_t from = last_seen.value_or(frame);
    for (std::size_t gap = last_seen ? from + 1 : 0; gap < frame; ++gap) {
      const float t =
          last_seen ? static_cast<float>(gap - from) / static_cast<float>(frame - from) : 0;
      values(gap) = (1 - t) * values(from) + t * values(frame);
    }
    last_seen = frame;
  }
  require(last_seen.has_value(), "no face to track");

  // Position is measured from the video's mean. One camera cannot tell distance, so z is zero.
  Vector3f mean = Vector3f::Zero();
  for (const Pose& pose : poses) mean += Vector3f::Map(&pose[headX]) / poses.size();
  for (Pose& pose : poses) {
    auto position = Vector3f::Map(&pose[headX]);
    position = (position - mean) * kMetresPerUnit / mean.z();
    position.z() = 0;
  }
  return poses;
}

}  // namespace embodiedhead::fit
