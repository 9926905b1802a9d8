#include "eval/arkit_to_flame.hpp"

#include <Eigen/Geometry>

#include "api/model_folder.hpp"
#include "api/resources.hpp"
#include "data/track.hpp"
#include "fit/landmarker.hpp"
#include "fit/tracker.hpp"
#include "head/renderer.hpp"

namespace embodiedhead::eval {
namespace {

using enum head::arkit::Value;
using head::arkit::kWeights;

constexpr int64_t kExpressions = 50;
constexpr int64_t kFaceValues = 53;
// jawOpen 1 parts the lips by 32 mm, and FLAME's lips lie about 100 mm from its jaw's hinge.
constexpr float kFullJawRadians = 0.32F;
// Expression values have unit variance, so this is the landmarks' own error, squared.
constexpr double kRidge = 0.0005 * 0.0005;

Eigen::Matrix3Xf to_points(const Tensor& points) { return data::to_track(points.t()).matrix(); }

}  // namespace

LandmarkRig shipped_landmark_rig() {
  constexpr int kSize = 512;
  const auto avatar = head::read_avatar(find_resource("default") / kModelAvatar);
  cv::Mat3b picture(kSize, kSize);
  Workers no_workers(0);
  head::AvatarRenderer(std::make_shared<head::Avatar>(avatar), kSize, kSize)
      .draw(head::arkit::Pose{},
            {{picture.data, 3 * picture.total()}, {.background = {1, 1, 1, 1}}}, no_workers);
  const std::array videos{fit::Footage{fit::Landmarker()(picture)}};
  const fit::Face face = fit::resting_face(videos);
  const Tensor shapes = data::frames_of(fit::landmark_shapes(face).array());
  return {fit::kMetresPerUnit * data::frames_of(face.points.array()).t(),
          fit::kMetresPerUnit * shapes.view({kWeights, -1, 3}).mT()};
}

Tensor jaw_and_head(const Tensor& arkit) {
  const Tensor opening = kFullJawRadians * arkit.narrow(1, jawOpen, 1);
  return at::cat({at::constant_pad_nd(opening, {kExpressions, 2}), arkit.narrow(1, headPitch, 3)},
                 1);
}

ArkitToFlame::ArkitToFlame(const head::Flame& flame, const LandmarkRig& ours)
    : rig_(flame.rig(head::find_layout("dualtalk"))), points_(flame.mediapipe_points()) {
  const Tensor shared = flame.mediapipe_indices();
  const Tensor theirs = points_.pose(rig_, at::zeros({1, kFaceValues + 3}))[0];
  const Eigen::Matrix4f alignment =
      Eigen::umeyama(to_points(ours.rest.index_select(1, shared)), to_points(theirs));
  const Tensor turn_and_scale = data::frames_of(alignment.topLeftCorner<3, 3>().array()).t();
  wanted_ = turn_and_scale.matmul(ours.shapes.index_select(2, shared)).flatten(1);

  // FLAME is linear in its expressions, and nearly so in a speaking jaw's angles.
  const Tensor steps = at::cat({at::ones(kExpressions), at::full(3, 0.1)});
  const Tensor slopes = (moved(steps.diag()) / steps.unsqueeze(1)).to(at::kDouble);
  const Tensor normal = slopes.mm(slopes.t()) + kRidge * at::eye(kFaceValues);
  fit_ = at::linalg_solve(normal, slopes.mm(wanted_.t().to(at::kDouble))).t().to(at::kFloat);
}

Tensor ArkitToFlame::moved(const Tensor& face) const {
  const Tensor posed = points_.pose(rig_, at::constant_pad_nd(face, {0, 3, 1, 0}));
  return (posed.slice(0, 1) - posed[0]).flatten(1);
}

Tensor ArkitToFlame::operator()(const Tensor& arkit) const {
  return at::cat({arkit.slice(1, 0, kWeights).mm(fit_), arkit.narrow(1, headPitch, 3)}, 1);
}

double ArkitToFlame::residual(const Tensor& arkit) const {
  const Tensor weights = arkit.slice(1, 0, kWeights);
  return std::sqrt(3 *
                   (moved(weights.mm(fit_)) - weights.mm(wanted_)).square().mean().item<double>());
}

}  // namespace embodiedhead::eval
