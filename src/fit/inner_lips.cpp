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
    // A lip's wet rim is pale too. But it is thin, and has no dark line beneath it.
    const auto light = [&](float y) { return portrait.colour_at({x, y}).mean(); };
    const float beneath = light(std::ranges::min(evenly(low - 0.024F, low, 6), {}, light));
    if (high - low < 0.065F && beneath > 0.72F * light(low - 0.05F)) continue;
    reaches[0].push_back((high - mouth.upper(x)) / mouth.parting(x));
    reaches[1].push_back((mouth.lower(x) - low) / mouth.parting(x));
  }
  if (reaches[0].size() < 7) return {};
  for (auto& reach : reaches) std::ranges::sort(reach);
  const auto most = [](const std::vector<float>& reach) {
    return std::max(0.0F, reach[reach.size() * 2 / 3]);
  };
  return Vector2f(most(reaches[0]), most(reaches[1]));
}

/// How much of the landmarks' opening is really dark, in the middle of the mouth.
float dark_height(const Portrait& portrait) {
  const Face& face = portrait.face;
  const float x = face.mouth.centre();
  const float lip = portrait.colour_at({x, (face.mouth.lower(x) + face.lips.lower(x)) / 2}).mean();
  const auto dark = std::ranges::count_if(
      evenly(face.mouth.lower(x), face.mouth.upper(x), 19),
      [&](float y) { return portrait.colour_at({x, y}).mean() < std::min(0.5F * lip, 0.13F); });
  return face.mouth.gap(x) * static_cast<float>(dark) / 20;
}

/// The darkest line along the opening. It is found as a whole first, or it would be jagged.
class Seam {
 public:
  explicit Seam(const Portrait& portrait) : portrait_(&portrait), mouth_(&portrait.face.mouth) {
    const float reach = 0.016F + mouth_->gap(mouth_->centre()) / 2;
    bow_ = std::ranges::min(evenly(-reach, reach, 32), {}, [&](float bow) {
      float light = 0;
      for (const float across : evenly(-0.7, 0.7, 10))
        light += light_at(mouth_->centre() + across * mouth_->half_width(), bow, 0);
      return light;
    });
  }

  float operator()(float x) const {
    return line(x, bow_) + std::ranges::min(evenly(-0.012, 0.012, 12), {}, [&](float shift) {
             return light_at(x, bow_, shift) + 4 * std::abs(shift);
           });
  }

 private:
  [[nodiscard]] float line(float x, float bow) const {
    return (mouth_->upper(x) + mouth_->lower(x)) / 2 + bow * mouth_->parting(x);
  }

  [[nodiscard]] float light_at(float x, float bow, float shift) const {
    float light = 0;
    for (const float beside : {x - 0.015F, x, x + 0.015F})
      light += portrait_->colour_at({beside, line(beside, bow) + shift}).mean();
    return light;
  }

  const Portrait* portrait_;
  const Opening* mouth_;
  float bow_ = 0;
};

}  // namespace

Face with_true_lips(const Portrait& portrait) {
  const Opening& mouth = portrait.face.mouth;
  const auto teeth = teeth_beyond(portrait);
  const float gap = mouth.gap(mouth.centre());
  const bool shut = !teeth && (gap < 0.04F || (gap < 0.14F && dark_height(portrait) < 0.04F));
  const Seam seam(portrait);
  Landmarks points = portrait.face.points;
  for (std::size_t i = 0; i < mark::kUpperLipRings[0].size(); ++i) {
    auto upper = points.col(mark::kUpperLipRings[0].at(i));
    auto lower = points.col(mark::kLowerLipRings[0].at(i));
    if (shut) {
      upper.y() = seam(upper.x());
      lower.head<2>() = upper.head<2>();
    } else if (teeth) {
      upper.y() += teeth->x() * mouth.parting(upper.x());
      lower.y() -= teeth->y() * mouth.parting(lower.x());
    }
  }
  Face face(points);
  face.shows_teeth = teeth.has_value();
  // What the landmarks took for a gap is the lower lip's wet rim, which at rest should not show.
  if (shut) face.tuck = std::clamp(0.6F * (gap - 0.015F), 0.0F, 0.025F);
  return face;
}

}  // namespace embodiedhead::fit
