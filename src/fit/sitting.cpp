#include "fit/sitting.hpp"

#include <algorithm>
#include <map>

#include "base/clock.hpp"
#include "base/fail.hpp"
#include "base/progress.hpp"
#include "fit/landmarker.hpp"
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

}  // namespace

Sitting watch(const std::filesystem::path& video, float held_back,
              const ProgressCallback& progress) {
  // It is read three times.
  if (!std::filesystem::is_regular_file(video)) bad_file(video, "must be a file, not a pipe");
  media::check_video(video);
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
  const Aligner align(sitting.bust.avatar.rig, sitting.bust.photo_pose, portrait.face.points);
  for_each_frame(video, [&](std::size_t frame, const cv::Mat3b& rgb) {
    if (!faces.contains(frame) || frame % (faces.size() / kMostSightings + 1) != 0) return;
    // The crop follows the head, and turns count from the bust's own.
    Pose pose = poses[frame];
    for (const int axis : {headPitch, headYaw, headRoll})
      pose.at(axis) += sitting.bust.shown.at(axis) - poses[calmest].at(axis);
    pose[headX] = pose[headY] = 0;
    (frame < first_held ? sitting.sightings : sitting.held_back)
        .push_back(align(rgb, faces[frame], pose, kHeadCanvas));
  });
  if (sitting.sightings.empty()) bad_file(video, "shows a face in too few frames");
  return sitting;
}

}  // namespace embodiedhead::fit
