#include "fit/inner_lips.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>

#include "base/curves.hpp"
#include "fit/sheet.hpp"

namespace embodiedhead::fit {
namespace {

constexpr float kStep = 0.004F;

float redness(const Vector3f& colour) { return (colour.x() - colour.y()) / (colour.x() + 0.05F); }

/// Tells teeth from lips by colour: they are paler, and neither red nor blue.
class ToothFinder {
 public:
  explicit ToothFinder(const Portrait& portrait) : portrait_(&portrait) {
    for (const auto& ring : {mark::kUpperLipRings[2], mark::kLowerLipRings[2]}) {
      for (const int index : ring)
        lip_ += portrait.colour_at(portrait.face.points.col(index).head<2>()) / (2 * ring.size());
    }
  }

  bool operator()(const Vector2f& point) const {
    const Vector3f colour = portrait_->colour_at(point);
    return redness(colour) < 0.65F * redness(lip_) && colour.y() > 1.05F * lip_.y() &&
           colour.z() < 1.03F * colour.y();
  }

 private:
  const Portrait* portrait_;
  Vector3f lip_ = Vector3f::Zero();
};

/// How a gap between lips narrows toward the corners.
float parting(const Opening& mouth, float x) {
  return std::sqrt(std::max(0.0F, 1 - square(mouth.across(x))));
}

/// How far teeth reach above and below the landmarks' opening, in the middle of the mouth.
std::optional<Vector2f> teeth_beyond(const Portrait& portrait) {
  const ToothFinder is_tooth(portrait);
  const Opening& mouth = portrait.face.mouth;
  const Opening& lips = portrait.face.lips;
  std::array<std::vector<float>, 2> reaches;
  for (const float across : evenly(-0.5, 0.5, 12)) {
    const float x = mouth.centre() + across * mouth.half_width();
    std::vector<float> found;
    std::ranges::copy_if(evenly(mouth.lower(x) - 0.016F, mouth.upper(x) + 0.016F, 30),
                         std::back_inserter(found), [&](float y) { return is_tooth({x, y}); });
    if (found.size() < 3) continue;
    float low = found.front();
    float high = found.back();
    while (low > lips.lower(x) + 0.03F && is_tooth({x, low})) low -= kStep;
    while (high < lips.upper(x) - 0.02F && is_tooth({x, high})) high += kStep;
    reaches[0].push_back((high - mouth.upper(x)) / parting(mouth, x));
    reaches[1].push_back((mouth.lower(x) - low) / parting(mouth, x));
  }
  if (reaches[0].size() < 7) return {};
  for (auto& reach : reaches) std::ranges::sort(reach);
  const auto most = [](const std::vector<float>& reach) {
    return std::max(0.0F, reach[reach.size() * 2 / 3]);
  };
  return Vector2f(most(reaches[0]), most(reaches[1]));
}

/// The darkest line near the middle of the opening.
float seam_at(const Portrait& portrait, float x) {
  const Opening& mouth = portrait.face.mouth;
  const auto middle = [&](float at) { return (mouth.upper(at) + mouth.lower(at)) / 2; };
  return middle(x) + std::ranges::min(evenly(-0.028, 0.028, 28), {}, [&](float shift) {
           float light = std::abs(shift);
           for (const float beside : {x - 0.015F, x, x + 0.015F})
             light += portrait.colour_at({beside, middle(beside) + shift}).mean();
           return light;
         });
}

}  // namespace

Face with_true_lips(const Portrait& portrait) {
  const Opening& mouth = portrait.face.mouth;
  const auto teeth = teeth_beyond(portrait);
  const bool shut = !teeth && mouth.gap(mouth.centre()) < 0.04F;
  Landmarks points = portrait.face.points;
  for (std::size_t i = 0; i < mark::kUpperLipRings[0].size(); ++i) {
    auto upper = points.col(mark::kUpperLipRings[0].at(i));
    auto lower = points.col(mark::kLowerLipRings[0].at(i));
    if (shut) {
      upper.y() = seam_at(portrait, upper.x());
      lower.head<2>() = upper.head<2>();
    } else if (teeth) {
      upper.y() += teeth->x() * parting(mouth, upper.x());
      lower.y() -= teeth->y() * parting(mouth, lower.x());
    }
  }
  return Face(points);
}

}  // namespace embodiedhead::fit
