#include <opencv2/imgproc.hpp>

#include "fit/landmarker.hpp"
#include "fit/photo_avatar.hpp"
#include "fit/portrait.hpp"
#include "fit/tracker.hpp"
#include "head/renderer.hpp"
#include "media/image.hpp"
#include "support.hpp"

using namespace embodiedhead;
using namespace embodiedhead::tests;
using enum head::arkit::Value;
using head::arkit::Pose;

namespace {

constexpr auto kPhoto = SOURCE_FOLDER "/models/face.png";

cv::Mat3b drawn(Pose pose, std::array<float, 4> background = {0.8, 0.8, 0.8, 1}) {
  static head::AvatarRenderer renderer(fit::avatar_from_photo(kPhoto).avatar, 512, 512);
  head::arkit::settle(pose);
  cv::Mat3b picture(512, 512);
  Workers none(0);
  renderer.draw(pose, {{picture.data, 3 * picture.total()}, {.background = background}}, none);
  return picture;
}

Pose with(std::initializer_list<std::pair<int, float>> values) {
  Pose pose{};
  for (const auto& [index, value] : values) pose.at(index) = value;
  return pose;
}

}  // namespace

TEST_CASE("An avatar at rest looks like its photo", "[fit]") {
  const fit::Portrait portrait = fit::read_portrait(kPhoto, {4, -0.25, 128});
  const cv::Rect face(186, 170, 140, 210);
  cv::Mat3b photo;
  portrait.colour(face).convertTo(photo, CV_8U, 255);
  CHECK(cv::PSNR(drawn({})(face), photo) > 36);
}

TEST_CASE("No pose opens a hole in the face", "[fit]") {
  const cv::Rect face(206, 180, 100, 200);
  for (int value = 0; value < head::arkit::kWeights; ++value) {
    Pose pose = with({{jawOpen, 0.5}, {headYaw, 0.1}});
    pose.at(value) = 1;
    INFO(head::arkit::kNames.at(value));
    CHECK(cv::norm(drawn(pose, {0, 0, 0, 1})(face), drawn(pose, {1, 1, 1, 1})(face), cv::NORM_INF) <
          26);
  }
}

TEST_CASE("Tracking finds the motion that was drawn", "[fit]") {
  std::vector<Pose> poses(6);
  poses.insert(poses.end(), {with({{jawOpen, 0.45}}), with({{mouthPucker, 0.9}}),
                             with({{eyeBlinkLeft, 1}, {eyeBlinkRight, 1}}), with({{headYaw, 0.15}}),
                             with({{headPitch, 0.12}}), with({{headRoll, -0.1}})});
  fit::Landmarker landmarker;
  std::vector<fit::Footage> videos(1);
  for (const Pose& pose : poses) videos[0].push_back(landmarker(drawn(pose)));
  videos[0].insert(videos[0].end(), {std::nullopt, videos[0][0]});
  const auto found = fit::Tracker(videos).track(videos[0]);

  CHECK(found[3][jawOpen] < 0.05F);
  CHECK(std::abs(found[6][jawOpen] - 0.45F) < 0.15F);
  CHECK(found[7][mouthPucker] > 0.3F);
  CHECK(found[8][eyeBlinkLeft] > 0.5F);
  CHECK(std::abs(found[9][headYaw] - found[3][headYaw] - 0.15F) < 0.07F);
  CHECK(std::abs(found[10][headPitch] - found[3][headPitch] - 0.12F) < 0.06F);
  CHECK(std::abs(found[11][headRoll] - found[3][headRoll] + 0.1F) < 0.02F);
  CHECK(std::abs(found[12][headRoll] - (found[11][headRoll] + found[13][headRoll]) / 2) < 1e-5F);
}

TEST_CASE("A photo with no usable face says why", "[fit]") {
  const Scratch scratch;
  media::write_png(scratch.path / "wall.png", {cv::Mat3b(200, 300, cv::Vec3b(90, 120, 100))});
  CHECK_THROWS_WITH(fit::avatar_from_photo(scratch.path / "wall.png"),
                    ContainsSubstring("no face"));
  cv::Mat3b tiny;
  cv::resize(drawn({}), tiny, {100, 100}, 0, 0, cv::INTER_AREA);
  media::write_png(scratch.path / "tiny.png", {tiny});
  CHECK_THROWS_WITH(fit::avatar_from_photo(scratch.path / "tiny.png"),
                    ContainsSubstring("too small"));
}
