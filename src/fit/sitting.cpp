#include "fit/sitting.hpp"

#include <Eigen/Geometry>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <map>

#include "base/clock.hpp"
#include "base/fail.hpp"
#include "base/progress.hpp"
#include "fit/landmarker.hpp"
#include "fit/picture_tensors.hpp"
#include "fit/tracker.hpp"
#include "media/video_reader.hpp"

namespace embodiedhead::fit {
namespace {

using enum head::arkit::Value;
using head::arkit::Pose;

constexpr std::size_t kMostFrames = std::size_t{60} * kFrameRate;
constexpr std::size_t kMostSightings = 500;

/// Calls `use(number, picture)` for each frame.
template <typename Use>
void for_each_frame(const std::filesystem::path& video, const Use& use) {
  media::VideoReader reader(video);
  const cv::Mat3b* picture = nullptr;
  for (std::size_t frame = 0; frame < kMostFrames && (picture = reader.next()) != nullptr; ++frame)
    use(frame, *picture);
}

/// How far a pose is from facing the camera with open eyes and shut lips.
float unrest(const Pose& pose) {
  return Eigen::VectorXf::Map(pose.data(), head::arkit::kWeights).squaredNorm() +
         3 * pose[jawOpen] + pose[eyeBlinkLeft] + pose[eyeBlinkRight] +
         20 * Vector3f::Map(&pose[headPitch]).squaredNorm();
}

/// Finds where the bust draws the points of the skull, to crop each frame to match.
class Aligner {
 public:
  Aligner(const Bust& bust, const Face& face) {
    const Landmarks skull = face.points(Eigen::placeholders::all, mark::kSkull).topRows<3>();
    const Tensor wanted = to_tensor({skull.data(), static_cast<std::size_t>(skull.size())})
                              .view({-1, 3})
                              .t()
                              .slice(0, 0, 2);
    const Tensor seen = on_canvas(bust.photo_pose);
    const Tensor nearest = (seen.unsqueeze(1) - wanted.unsqueeze(2)).square().sum(0).argmin(1);
    rig_ = bust.avatar.rig.only(nearest);
    miss_ = wanted - seen.index_select(1, nearest);
  }

  [[nodiscard]] Sighting operator()(const cv::Mat3b& rgb, const Landmarks& found,
                                    const Pose& pose) const {
    const Tensor drawn =
        (on_canvas(rig_.pose(to_tensor(pose).unsqueeze(0))[0]) + miss_).t().contiguous();
    const Landmarks y_up = Vector3f(1, -1, 0).asDiagonal() * found;
    const Eigen::MatrixXf skull = y_up(Eigen::placeholders::all, mark::kSkull).topRows<2>();
    const Eigen::MatrixXf target = Eigen::MatrixXf::Map(elements(drawn).data(), 2, skull.cols());
    const Eigen::Affine2f to_face(Eigen::Matrix3f(Eigen::umeyama(skull, target)));
    const Eigen::Affine2f to_frame = to_face.inverse();
    const Vector2f centre = to_frame * Vector2f(0, kHeadCanvas.centre_y);
    const Vector2f right = to_frame.linear().col(0);
    const Crop crop{{centre.x(), -centre.y()},
                    kHeadCanvas.side * right.norm(),
                    std::atan2(-right.y(), right.x())};
    Sighting seen{pose, crop.cut(rgb, kHeadCanvas.pixels(), cv::INTER_CUBIC), y_up};
    seen.points.topRows<2>() = to_face * y_up.topRows<2>();
    return seen;
  }

 private:
  /// Vertices [3, n] to face space, [2, n].
  static Tensor on_canvas(const Tensor& vertices) {
    const Tensor units = vertices / kMetresPerUnit;
    const Tensor axis = at::tensor({0.0F, kCameraY}).unsqueeze(1);
    return axis + (units.slice(0, 0, 2) - axis) / (1 - units[2] / kCameraDistance);
  }

  head::Rig rig_;
  Tensor miss_;  ///< From the nearest vertices to the points themselves.
};

}  // namespace

Tensor Sighting::planes() const { return planes_of(cv::Mat3f(picture)) / 255; }

Sitting watch(const std::filesystem::path& video, float held_back,
              const ProgressCallback& progress) {
  Landmarker landmarker;
  std::array<Footage, 1> footage;
  for_each_frame(video, [&](std::size_t frame, const cv::Mat3b& rgb) {
    report(progress, {"Tracking frames", static_cast<std::int64_t>(frame), 0});
    footage[0].push_back(landmarker(rgb));
  });
  std::map<std::size_t, Landmarks> faces;
  for (std::size_t frame = 0; frame < footage[0].size(); ++frame) {
    if (const auto& found = footage[0][frame]) faces[frame] = *found;
  }
  if (faces.empty()) bad_file(video, "no face found");
  const std::vector<Pose> poses = Tracker(footage).track(footage[0]);
  const auto used =
      std::next(faces.begin(),
                std::ssize(faces) - static_cast<int>(held_back * static_cast<float>(faces.size())));
  const std::size_t first_held = used == faces.end() ? poses.size() : used->first;
  const std::size_t calmest =
      std::ranges::min_element(faces.begin(), used, {}, [&](const auto& face) {
        return unrest(poses[face.first]);
      })->first;

  media::Image still;
  for_each_frame(video, [&](std::size_t frame, const cv::Mat3b& rgb) {
    if (frame == calmest) still.rgb = rgb.clone();
  });
  const Portrait portrait = make_portrait(still, faces[calmest], kBustCanvas, video);
  Sitting sitting{make_bust(portrait)};
  const Aligner align(sitting.bust, portrait.face);
  for_each_frame(video, [&](std::size_t frame, const cv::Mat3b& rgb) {
    if (!faces.contains(frame) || frame % (faces.size() / kMostSightings + 1) != 0) return;
    // The crop follows the head, and turns count from the bust's own.
    Pose pose = poses[frame];
    for (const int axis : {headPitch, headYaw, headRoll})
      pose.at(axis) += sitting.bust.shown.at(axis) - poses[calmest].at(axis);
    pose[headX] = pose[headY] = 0;
    (frame < first_held ? sitting.sightings : sitting.held_back)
        .push_back(align(rgb, faces[frame], pose));
  });
  if (sitting.sightings.empty()) bad_file(video, "shows a face in too few frames");
  return sitting;
}

}  // namespace embodiedhead::fit
