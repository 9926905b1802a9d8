#include "fit/face.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/curves.hpp"

namespace embodiedhead::fit {
namespace {

Opening eye_opening(const Landmarks& points, const mark::Eye& eye) {
  return {{points, eye.upper_lid}, {points, eye.lower_lid}};
}

bool lists(std::span<const int> indices, int landmark) {
  return std::ranges::find(indices, landmark) != indices.end();
}

}  // namespace

Contour::Contour(const Landmarks& points, std::span<const int> indices) {
  // Landmarks can double back at a corner, where a curve y(x) cannot follow them.
  constexpr float kLeastStep = 0.004F;
  const Vector2f last = points.col(indices.back()).head<2>();
  knots_.emplace_back(points.col(indices.front()).head<2>());
  for (const int index : indices) {
    const float x = points(0, index);
    if (x > knots_.back().x() + kLeastStep && x < last.x() - kLeastStep) {
      knots_.emplace_back(points.col(index).head<2>());
    }
  }
  knots_.push_back(last);
}

float Contour::operator()(float x) const {
  if (x <= front().x()) return front().y();
  if (x >= back().x()) return back().y();
  const auto b = std::ranges::upper_bound(knots_, x, {}, [](const auto& k) { return k.x(); });
  const auto a = b - 1;
  const float width = b->x() - a->x();
  const auto rise = [&](auto knot) {
    const Vector2f chord =
        *std::min(knot + 1, knots_.end() - 1) - *(knot == knots_.begin() ? knot : knot - 1);
    return chord.y() / chord.x() * width;
  };
  const float t = (x - a->x()) / width;
  return std::lerp(a->y(), b->y(), ramp(t, 0, 1)) + t * (1 - t) * ((1 - t) * rise(a) - t * rise(b));
}

Face::Face(Landmarks landmarks)
    : points(std::move(landmarks)),
      mouth{{points, mark::kUpperLipRings.front()}, {points, mark::kLowerLipRings.front()}},
      lips{{points, mark::kUpperLipRings.back()}, {points, mark::kLowerLipRings.back()}},
      eyes{eye_opening(points, mark::kEyes[0]), eye_opening(points, mark::kEyes[1])} {}

float Face::eye_line(float x, Contour Opening::* edge) const {
  const Contour& right = eyes[0].*edge;
  const Contour& left = eyes[1].*edge;
  return std::lerp(right(x), left(x), ramp(x, right.back().x(), left.front().x()));
}

Band Face::band_of(int landmark) const {
  for (std::size_t ring = 0; ring < mark::kUpperLipRings.size(); ++ring) {
    if (lists(mark::kUpperLipRings.at(ring), landmark)) return Band::cheek;
    if (lists(mark::kLowerLipRings.at(ring), landmark)) return Band::jaw;
  }
  const float x = points(0, landmark);
  const float y = points(1, landmark);
  if (2 * y > upper_eye_line(x) + lower_eye_line(x)) return Band::brow;
  return 2 * y > mouth.upper(x) + mouth.lower(x) ? Band::cheek : Band::jaw;
}

float Face::beyond_outline(const Vector2f& point) const {
  float nearest = std::numeric_limits<float>::max();
  bool inside = false;
  Vector2f a = points.col(mark::kHairLine.back()).head<2>();
  for (const auto part : {std::span<const int>(mark::kJawLine), {mark::kHairLine}}) {
    for (const int index : part) {
      const Vector2f b = points.col(index).head<2>();
      const float along = std::clamp((point - a).dot(b - a) / (b - a).squaredNorm(), 0.0F, 1.0F);
      nearest = std::min(nearest, (a + along * (b - a) - point).norm());
      if ((a.y() > point.y()) != (b.y() > point.y()) &&
          point.x() < std::lerp(a.x(), b.x(), (point.y() - a.y()) / (b.y() - a.y()))) {
        inside = !inside;
      }
      a = b;
    }
  }
  return inside ? -nearest : nearest;
}

Vector3f Face::pivot() const {
  return (points.col(mark::kRightEar) + points.col(mark::kLeftEar)) / 2 + Vector3f(0, -0.45, -0.15);
}

float lip_closing(const Face& face, const Vector2f& point, Band band) {
  if (band == Band::brow) return 0;
  const bool upper = band == Band::cheek;
  const float away = std::abs(point.y() - (upper ? face.mouth.upper : face.mouth.lower)(point.x()));
  // Far from the lips the skin follows a broad, smooth version of the gap.
  const float centre = face.mouth.centre();
  const auto travel = [&](float x) {
    return face.mouth.gap(x) + face.tuck * face.mouth.parting(x);
  };
  const float broad = travel(centre) * ramp(std::abs(point.x() - centre), 0.7, 0);
  const float gap = std::lerp(travel(point.x()), broad, ramp(away, 0.05, 0.3));
  return upper ? -0.3F * gap * ramp(away, 0.28, 0.03) : 0.7F * gap * ramp(away, 1.0, 0.05);
}

Face with_lips_shut(const Face& face) {
  Landmarks points = face.points;
  for (int i = 0; i < mark::kFacePoints; ++i) {
    points(1, i) += lip_closing(face, face.points.col(i).head<2>(), face.band_of(i));
  }
  return Face(points);
}

}  // namespace embodiedhead::fit
