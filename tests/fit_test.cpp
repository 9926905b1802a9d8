#include <libheif/heif.h>
#include <opencv2/imgproc.hpp>

#include "fit/glasses.hpp"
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

cv::Mat3b drawn(const std::shared_ptr<const head::Avatar>& avatar, Pose pose,
                std::array<float, 4> background = {0.8, 0.8, 0.8, 1}) {
  head::arkit::settle(pose);
  cv::Mat3b picture(512, 512);
  Workers none(0);
  head::AvatarRenderer(avatar, 512, 512)
      .draw(pose, {{picture.data, 3 * picture.total()}, {.background = background}}, none);
  return picture;
}

cv::Mat3b drawn(Pose pose, std::array<float, 4> background = {0.8, 0.8, 0.8, 1}) {
  static const auto avatar = fit::avatar_from_photo(kPhoto).avatar;
  return drawn(avatar, pose, background);
}

Pose with(std::initializer_list<std::pair<int, float>> values) {
  Pose pose{};
  for (const auto& [index, value] : values) pose.at(index) = value;
  return pose;
}

}  // namespace

TEST_CASE("An avatar at rest looks like its photo", "[fit]") {
  const fit::Likeness made = fit::avatar_from_photo(kPhoto);
  CHECK(made.decibels > 40);
  const fit::Portrait portrait = fit::read_portrait(kPhoto, {4, -0.25, 128});
  const cv::Rect face(186, 170, 140, 210);
  cv::Mat3b photo;
  portrait.colour(face).convertTo(photo, CV_8U, 255);
  CHECK(cv::PSNR(drawn(made.avatar, {})(face), photo) > 36);
}

TEST_CASE("A photo with parted lips gives lips that shut", "[fit]") {
  const Scratch scratch;
  const cv::Mat3b grin =
      drawn(with({{jawOpen, 0.2}, {mouthUpperUpLeft, 0.5}, {mouthUpperUpRight, 0.5}}));
  media::write_png(scratch.path / "grin.png", {grin});
  const auto teeth = [](const cv::Mat3b& picture) {
    cv::Mat1b pale(40, 52);
    pale.forEach([&](uchar& is, const int* at) {
      const cv::Vec3b& c = picture(300 + at[0], 230 + at[1]);
      is = c[1] > 120 && c[1] > 0.87 * c[0] ? 1 : 0;
    });
    return cv::countNonZero(pale);
  };
  const auto avatar = fit::avatar_from_photo(scratch.path / "grin.png").avatar;
  CHECK(teeth(grin) > 100);
  CHECK(teeth(drawn(avatar, {})) == 0);
  CHECK(teeth(drawn(avatar,
                    with({{jawOpen, 0.3}, {mouthUpperUpLeft, 0.5}, {mouthUpperUpRight, 0.5}}))) >
        100);
}

TEST_CASE("Glasses keep their shape, and shoulders their place", "[fit]") {
  const Scratch scratch;
  cv::Mat3b photo = drawn({});
  cv::Mat1b frame = cv::Mat1b::zeros(photo.size());
  for (const int x : {211, 301}) cv::ellipse(frame, {x, 228}, {36, 28}, 0, 0, 360, 255, 3);
  cv::line(frame, {245, 218}, {267, 218}, 255, 3);
  photo.setTo(cv::Scalar(30, 25, 25), frame);
  media::write_png(scratch.path / "glasses.png", {photo});
  CHECK_FALSE(fit::wears_glasses(fit::read_portrait(kPhoto)));

  const auto avatar = fit::avatar_from_photo(scratch.path / "glasses.png").avatar;
  const cv::Mat3b rest = drawn(avatar, {});
  const cv::Mat3b lively = drawn(avatar, with({{browInnerUp, 1},
                                               {browOuterUpLeft, 1},
                                               {cheekSquintRight, 1},
                                               {mouthSmileLeft, 1},
                                               {jawOpen, 0.6},
                                               {eyeBlinkLeft, 1}}));
  CHECK(cv::norm(rest, lively, cv::NORM_L1, frame) / cv::countNonZero(frame) < 3);
  CHECK(cv::norm(rest({290, 218, 20, 10}), lively({290, 218, 20, 10}), cv::NORM_INF) > 50);
  CHECK(cv::norm(rest.rowRange(480, 512), drawn(avatar, with({{headYaw, 0.35}})).rowRange(480, 512),
                 cv::NORM_INF) < 3);
}

TEST_CASE("A HEIC photo is read upright", "[fit]") {
  const Scratch scratch;
  const cv::Mat3b photo = drawn({}).rowRange(0, 448);
  cv::Mat3b sideways;
  cv::rotate(photo, sideways, cv::ROTATE_90_COUNTERCLOCKWISE);
  heif_image* image = nullptr;
  heif_image_create(448, 512, heif_colorspace_RGB, heif_chroma_interleaved_RGB, &image);
  heif_image_add_plane(image, heif_channel_interleaved, 448, 512, 8);
  int stride = 0;
  std::uint8_t* pixels = heif_image_get_plane(image, heif_channel_interleaved, &stride);
  sideways.copyTo(cv::Mat(512, 448, CV_8UC3, pixels, stride));
  heif_context* file = heif_context_alloc();
  heif_encoder* encoder = nullptr;
  REQUIRE(heif_context_get_encoder_for_format(file, heif_compression_HEVC, &encoder).code ==
          heif_error_Ok);
  heif_encoding_options* options = heif_encoding_options_alloc();
  options->image_orientation = heif_orientation_rotate_90_cw;
  heif_context_encode_image(file, image, encoder, options, nullptr);
  heif_context_write_to_file(file, (scratch.path / "me.heic").c_str());
  heif_encoding_options_free(options);
  heif_encoder_release(encoder);
  heif_image_release(image);
  heif_context_free(file);

  CHECK(media::is_image(scratch.path / "me.heic"));
  CHECK(cv::PSNR(media::read_image(scratch.path / "me.heic").rgb, photo) > 33);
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
