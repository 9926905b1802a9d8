#include "fit/portrait.hpp"

#include <opencv2/imgproc.hpp>

#include <Eigen/Geometry>

#include <cmath>
#include <numbers>

#include "base/fail.hpp"
#include "fit/landmarker.hpp"
#include "fit/matte.hpp"
#include "media/image.hpp"

namespace embodiedhead::fit {
namespace {

constexpr float kFewestPixels = 40;  // Between the outer eye corners.
constexpr float kFarthestTurn = 30;  // Degrees.

template <typename Pixel>
Pixel sample(const cv::Mat_<Pixel>& image, cv::Point2f at) {
  const float x = std::clamp(at.x, 0.0F, static_cast<float>(image.cols) - 1.001F);
  const float y = std::clamp(at.y, 0.0F, static_cast<float>(image.rows) - 1.001F);
  const auto column = static_cast<int>(x);
  const auto row = static_cast<int>(y);
  const float s = x - std::floor(x);
  const float t = y - std::floor(y);
  return (image(row, column) * (1 - s) + image(row, column + 1) * s) * (1 - t) +
         (image(row + 1, column) * (1 - s) + image(row + 1, column + 1) * s) * t;
}

/// Landmarks put shut lips a little apart and a little off. Their seam is the darkest line nearby.
void snap_shut_lips(Portrait& portrait) {
  const Opening& mouth = portrait.face.mouth;
  constexpr float kShutBelow = 0.04F;
  if (mouth.gap(mouth.centre()) > kShutBelow) return;
  Landmarks points = portrait.face.points;
  const auto middle = [&](float x) { return (mouth.upper(x) + mouth.lower(x)) / 2; };
  for (std::size_t i = 0; i < mark::kUpperLipRings[0].size(); ++i) {
    const int upper = mark::kUpperLipRings[0].at(i);
    const float x = points(0, upper);
    float darkest = std::numeric_limits<float>::max();
    for (int step = -14; step <= 14; ++step) {
      const float shift = 0.002F * static_cast<float>(step);
      float light = std::abs(shift);
      for (const float beside : {x - 0.015F, x, x + 0.015F}) {
        light += portrait.colour_at({beside, middle(beside) + shift}).mean();
      }
      if (light < darkest) {
        darkest = light;
        points(1, upper) = middle(x) + shift;
      }
    }
    points.col(mark::kLowerLipRings[0].at(i)).head<2>() = points.col(upper).head<2>();
  }
  portrait.face = Face(points);
}

}  // namespace

cv::Point2f Portrait::to_pixels(const Vector2f& point) const {
  return cv::Point2f(kCanvasSide / 2 + point.x(), kCanvasSide / 2 + kCanvasCentreY - point.y()) *
             pixels_per_unit() -
         cv::Point2f(0.5, 0.5);
}

Vector2f Portrait::to_face(cv::Point2f pixel) const {
  pixel = (pixel + cv::Point2f(0.5, 0.5)) / pixels_per_unit();
  return {pixel.x - kCanvasSide / 2, kCanvasSide / 2 + kCanvasCentreY - pixel.y};
}

Vector3f Portrait::colour_at(const Vector2f& point) const {
  const cv::Vec3f value = sample(colour, to_pixels(point));
  return {value[0], value[1], value[2]};
}

float Portrait::matte_at(const Vector2f& point) const { return sample(matte, to_pixels(point)); }

Portrait read_portrait(const std::filesystem::path& photo, int pixels_per_unit) {
  const media::Image image = media::read_image(photo);
  const auto found = Landmarker()(image.rgb);
  if (!found) bad_file(photo, "no face found");
  const Vector3f across = found->col(mark::kLeftEyeCorner) - found->col(mark::kRightEyeCorner);
  const float unit = across.head<2>().norm();
  const float turn = std::atan2(std::abs(across.z()), unit) * 180 / std::numbers::pi_v<float>;
  if (turn > kFarthestTurn) {
    bad_file(photo, "the head is turned {:.0f} degrees; use a photo within {}", turn,
             kFarthestTurn);
  }
  if (unit < kFewestPixels) {
    bad_file(photo, "the face is too small: its eyes span {:.0f} pixels, and {} are needed", unit,
             kFewestPixels);
  }

  Vector3f origin = found->col(mark::kRightEyeCorner) + across / 2;
  origin.z() = ((*found)(2, mark::kRightEar) + (*found)(2, mark::kLeftEar)) / 2;
  const float roll = std::atan2(across.y(), across.x());
  const Eigen::Matrix3f levelling = Eigen::AngleAxisf(-roll, Vector3f::UnitZ()).matrix();
  const Landmarks points =
      Vector3f(1, -1, -1).asDiagonal() * levelling * (found->colwise() - origin) / unit;
  const Vector3f centre = origin + levelling.transpose() * Vector3f(0, -kCanvasCentreY * unit, 0);
  const Crop canvas{.centre = {centre.x(), centre.y()}, .side = kCanvasSide * unit, .angle = roll};

  const auto side = static_cast<int>(kCanvasSide * static_cast<float>(pixels_per_unit));
  const cv::Mat3b rgb = canvas.cut(image.rgb, side, cv::INTER_CUBIC);
  Portrait portrait{.face = Face(points)};
  rgb.convertTo(portrait.colour, CV_32F, 1.0 / 255);
  if (image.alpha.empty()) {
    portrait.matte = find_person(rgb);
  } else {
    canvas.cut(image.alpha, side, cv::INTER_LINEAR).convertTo(portrait.matte, CV_32F, 1.0 / 255);
  }
  portrait.colour = spread(portrait.colour, portrait.matte > (image.alpha.empty() ? 0.97 : 0.5));
  snap_shut_lips(portrait);
  return portrait;
}

}  // namespace embodiedhead::fit
