#include "fit/portrait.hpp"

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

#include <Eigen/Geometry>

#include <cmath>
#include <numbers>

#include "base/fail.hpp"
#include "fit/beyond_photo.hpp"
#include "fit/filters.hpp"
#include "fit/inner_lips.hpp"
#include "fit/landmarker.hpp"
#include "fit/matte.hpp"

namespace embodiedhead::fit {
namespace {

constexpr float kFewestPixels = 40;  // Between the outer eye corners.
constexpr float kFarthestTurn = 55;  // Degrees.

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

cv::Mat as_floats(const cv::Mat& bytes) {
  cv::Mat floats;
  bytes.convertTo(floats, CV_32F, 1.0 / 255);
  return floats;
}

/// The part of an upright crop's pixels that the picture fills.
cv::Rect filled_part(const Crop& crop, int pixels, cv::Size picture) {
  const cv::Matx23f map = crop.to_picture(pixels);
  const auto in_crop = [&](cv::Point2f point) {
    return (point - cv::Point2f(map(0, 2), map(1, 2))) / map(0, 0);
  };
  const cv::Point margin(2, 2);
  return cv::Rect(cv::Point(in_crop({})) + margin,
                  cv::Point(in_crop(cv::Point(picture))) - margin) &
         cv::Rect(0, 0, pixels, pixels);
}

/// Fills in the portrait's pictures with the body upright, as `upright` crops it.
void cut_out(const media::Image& image, const Crop& upright, Portrait& portrait) {
  const Canvas& canvas = portrait.canvas;
  const float unit = canvas.pixels_per_unit;
  const cv::Mat3b rgb = upright.cut(image.rgb, canvas.pixels(), cv::INTER_CUBIC);
  const cv::Rect seen = filled_part(upright, canvas.pixels(), image.rgb.size());
  const cv::Point2f pivot = canvas.to_pixels(portrait.face.pivot().head<2>());
  const cv::Mat3f colour = as_floats(rgb);
  if (image.alpha.empty()) {
    const Crop head{pivot - cv::Point2f(seen.tl()) - cv::Point2f(0, 0.3F * unit), 4.2F * unit};
    portrait.matte =
        widened(find_person(rgb(seen), head, unit), seen, rgb.size(), cv::BORDER_CONSTANT);
    cv::Mat1b clear = cv::Mat1b::zeros(rgb.size());
    shrunk(portrait.matte < 0.02, 0.03F * unit)(seen).copyTo(clear(seen));
    const cv::Mat3f setting = spread(colour, clear);
    portrait.colour = foreground(colour, portrait.matte, setting);
    // Out of focus, as behind a portrait, which also hides where it was filled in.
    blurred(widened(setting(seen), seen, rgb.size(), cv::BORDER_REFLECT), 0.015 * unit)
        .convertTo(portrait.setting, CV_8U, 255);
  } else {
    portrait.matte = as_floats(upright.cut(image.alpha, canvas.pixels(), cv::INTER_LINEAR));
    portrait.colour = spread(colour, portrait.matte > 0.5);
  }
  complete_person(portrait.colour, portrait.matte, seen, pivot + cv::Point2f(0, 0.5F * unit), unit);
  portrait.lowest = canvas.to_face(seen.br()).y();
  // Made-up clothes soon look it, so a tall picture gets its room above the head instead.
  const int foot = cvRound(canvas.to_pixels({0, std::min(portrait.lowest - 0.8F, -2.7F)}).y);
  portrait.matte.rowRange(std::min(foot, rgb.rows), rgb.rows) = 0;
}

}  // namespace

cv::Point2f Canvas::to_pixels(const Vector2f& point) const {
  return cv::Point2f(side / 2 + point.x(), side / 2 + centre_y - point.y()) * pixels_per_unit -
         cv::Point2f(0.5, 0.5);
}

Vector2f Canvas::to_face(cv::Point2f pixel) const {
  pixel = (pixel + cv::Point2f(0.5, 0.5)) / pixels_per_unit;
  return {pixel.x - side / 2, side / 2 + centre_y - pixel.y};
}

Vector3f Portrait::colour_at(const Vector2f& point) const {
  const cv::Vec3f value = sample(colour, canvas.to_pixels(point));
  return {value[0], value[1], value[2]};
}

float Portrait::matte_at(const Vector2f& point) const {
  return sample(matte, canvas.to_pixels(point));
}

Portrait make_portrait(const media::Image& image, const Landmarks& found, const Canvas& canvas,
                       const std::filesystem::path& origin) {
  const Vector3f across = found.col(mark::kLeftEyeCorner) - found.col(mark::kRightEyeCorner);
  const float unit = across.norm();
  const float turn = std::asin(std::abs(across.z()) / unit) * 180 / std::numbers::pi_v<float>;
  if (turn > kFarthestTurn) {
    bad_file(origin, "the head is turned {:.0f} degrees; use a photo within {}", turn,
             kFarthestTurn);
  }
  if (unit < kFewestPixels) {
    bad_file(origin, "the face is too small: its eyes span {:.0f} pixels, and {} are needed", unit,
             kFewestPixels);
  }

  Vector3f zero = found.col(mark::kRightEyeCorner) + across / 2;
  zero.z() = (found(2, mark::kRightEar) + found(2, mark::kLeftEar)) / 2;
  const float roll = std::atan2(across.y(), across.x());
  const Eigen::Matrix3f to_face = Vector3f(1, -1, -1).asDiagonal() *
                                  Eigen::AngleAxisf(-roll, Vector3f::UnitZ()).matrix() / unit;
  Portrait portrait{
      .canvas = canvas, .face = Face(to_face * (found.colwise() - zero)), .body_roll = -roll};
  const auto in_photo = [&](const Vector3f& point) {
    const Vector3f pixel = zero + to_face.inverse() * point;
    return cv::Point2f(pixel.x(), pixel.y());
  };
  const Vector3f pivot = portrait.face.pivot();
  cut_out(image,
          {in_photo(pivot) + unit * cv::Point2f(-pivot.x(), pivot.y() - canvas.centre_y),
           canvas.side * unit},
          portrait);

  const cv::Mat levelling =
      cv::getRotationMatrix2D(canvas.to_pixels(pivot.head<2>()), roll * 180 / CV_PI, 1);
  for (cv::Mat* picture : std::array<cv::Mat*, 2>{&portrait.colour, &portrait.matte}) {
    cv::warpAffine(picture->clone(), *picture, levelling, picture->size(), cv::INTER_LINEAR,
                   cv::BORDER_REPLICATE);
  }
  // That blurs a little, so all but the outline comes straight from the photo.
  const Crop level{in_photo({0, canvas.centre_y, 0}), canvas.side * unit, roll};
  const cv::Mat3f sharp = as_floats(level.cut(image.rgb, canvas.pixels(), cv::INTER_CUBIC));
  cv::Mat1b in_frame = cv::Mat1b::zeros(sharp.size());
  cv::Matx23f to_canvas;
  cv::invertAffineTransform(level.to_picture(canvas.pixels()), to_canvas);
  cv::warpAffine(cv::Mat1b(image.rgb.size(), 255), in_frame, to_canvas, sharp.size(),
                 cv::INTER_NEAREST);
  sharp.copyTo(portrait.colour, shrunk((portrait.matte > 0.97) & in_frame, 4));
  portrait.face = with_true_lips(portrait);
  return portrait;
}

Portrait read_portrait(const std::filesystem::path& photo, const Canvas& canvas) {
  const media::Image image = media::read_image(photo);
  const auto found = Landmarker(/*irises=*/true, /*search=*/true)(image.rgb);
  if (!found) bad_file(photo, "no face found");
  return make_portrait(image, *found, canvas, photo);
}

}  // namespace embodiedhead::fit
