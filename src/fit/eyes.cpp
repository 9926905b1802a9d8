#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/curves.hpp"
#include "fit/filters.hpp"
#include "fit/parts.hpp"

namespace embodiedhead::fit {
namespace {

constexpr float kBehindLids = 0.02F;

struct Eyeball {
  Eyeball(const Face& face, int side)
      : lids(&face.eyes.at(side)), centre(face.points.col(mark::kEyes.at(side).iris).head<2>()) {
    const auto rim = face.points.block<2, 4>(0, mark::kEyes.at(side).iris + 1);
    radius = std::max(0.04F, (rim.colwise() - centre).colwise().norm().mean());
  }

  /// How far a point lies inside the lids.
  [[nodiscard]] float exposure(const Vector2f& point) const {
    return std::min(lids->upper(point.x()) - point.y(), point.y() - lids->lower(point.x()));
  }

  const Opening* lids;
  Vector2f centre;
  float radius = 0;
};

/// Where the lids hide the iris, it takes the mean colour of what shows at the same radius.
Vector3f iris_colour(const Portrait& portrait, const Eyeball& eye, const Vector2f& point) {
  constexpr int kSamples = 32;
  const float radius = std::min((point - eye.centre).norm(), eye.radius - kPixel / 2);
  Vector3f sum = 1e-3F * portrait.colour_at(eye.centre);
  float count = 1e-3F;
  for (int i = 0; i < kSamples; ++i) {
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(i) / kSamples;
    const Vector2f around = eye.centre + radius * Vector2f(std::cos(angle), std::sin(angle));
    if (eye.exposure(around) < kPixel) continue;
    sum += portrait.colour_at(around);
    ++count;
  }
  const float seen = ramp(eye.exposure(point), -kPixel / 2, kPixel);
  return seen * portrait.colour_at(point) + (1 - seen) * sum / count;
}

/// The portrait with the white of one eye carried on under its iris and lids.
Portrait white_of(const Portrait& portrait, const Eyeball& eye) {
  const Canvas canvas{1.5, 0, portrait.canvas.pixels_per_unit};
  const cv::Rect eyes(portrait.canvas.to_pixels(canvas.to_face({})),
                      cv::Size(canvas.pixels(), canvas.pixels()));
  cv::Mat1b white(eyes.size());
  white.forEach([&](uchar& known, const int* at) {
    const Vector2f point = canvas.to_face(cv::Point(at[1], at[0]));
    const bool shows = std::abs(eye.lids->across(point.x())) < 1 &&
                       eye.exposure(point) > kPixel / 2 &&
                       (point - eye.centre).norm() > eye.radius + 1.2F * kPixel;
    known = shows ? 255 : 0;
  });
  return {canvas, spread(portrait.colour(eyes), white), {}, portrait.face};
}

}  // namespace

std::vector<Sheet> eye_sheets(const Portrait& portrait) {
  std::vector<Sheet> sheets;
  for (const int side : {0, 1}) {
    const Eyeball eye(portrait.face, side);
    const auto behind = [&](const Offsets& offsets) {
      return [&, offsets](const Vector2f& point) {
        return Sheet::Vertex{.depth = relief(portrait.face, point) - kBehindLids,
                             .offsets = offsets};
      };
    };
    // What the lids hide must not take on their colour, since a glance would uncover it.
    const auto freedom = [eye](const Vector2f& point) {
      const float seen = ramp(eye.exposure(point), -1.5F * kPixel, 0);
      return Freedom{0.3F * seen, 0.3F * seen};
    };
    const float reach = eye.radius + kPixel;
    sheets.push_back(
        {.columns = evenly(eye.centre.x() - reach, eye.centre.x() + reach, 2),
         .rows = [=](float) { return evenly(eye.centre.y() + reach, eye.centre.y() - reach, 2); },
         .vertex = behind(iris_offsets(side)),
         .paint =
             [&, eye](const Vector2f& point) {
               const Vector3f colour = iris_colour(portrait, eye, point);
               const float inside =
                   ramp((point - eye.centre).norm() - eye.radius, 0.5F * kPixel, -1.2F * kPixel);
               return Vector4f(colour.x(), colour.y(), colour.z(), 0.7F * inside);
             },
         .spacing = [](const Vector2f&) { return 0.8F; },
         .freedom = freedom});

    const float half_width = eye.lids->half_width() + 0.02F;
    sheets.push_back(
        {.columns = evenly(eye.lids->centre() - half_width, eye.lids->centre() + half_width, 8),
         .rows =
             [=](float x) {
               return evenly(eye.lids->upper(x) + 0.05F, eye.lids->lower(x) - 0.035F, 2);
             },
         .vertex = behind(Offsets::Zero()),
         .paint =
             [white = white_of(portrait, eye)](const Vector2f& point) {
               const Vector3f colour = white.colour_at(point);
               return Vector4f(colour.x(), colour.y(), colour.z(), 0.95F);
             },
         .spacing = [](const Vector2f&) { return 1.1F; },
         .freedom = freedom});
  }
  return sheets;
}

}  // namespace embodiedhead::fit
