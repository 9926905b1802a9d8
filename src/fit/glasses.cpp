#include "fit/glasses.hpp"

#include <algorithm>

#include "base/curves.hpp"
#include "fit/sheet.hpp"

namespace embodiedhead::fit {
namespace {

/// Whether one sharp line runs across x = `middle`, somewhere from `low` to `high`. It must stand
/// out from its surroundings, as one of many wrinkles does not.
bool has_line(const Portrait& portrait, float middle, float low, float high) {
  constexpr float kReach = 0.016F;
  const auto step_at = [&](float x, float y) {
    const Vector3f above = portrait.colour_at({x, y + kReach});
    const Vector3f below = portrait.colour_at({x, y - kReach});
    return (above - below).norm() / (std::max(above.norm(), below.norm()) + 0.3F);
  };
  std::vector<float> rows;
  for (const float y : evenly(low, high, 36)) {
    // A frame may arch, so each column takes its best nearby row. Nearly all must show the line.
    std::vector<float> columns;
    for (const float x : evenly(middle - 0.1F, middle + 0.1F, 12)) {
      columns.push_back(std::max({step_at(x, y - 0.01F), step_at(x, y), step_at(x, y + 0.01F)}));
    }
    std::ranges::sort(columns);
    rows.push_back(columns[1]);
  }
  std::ranges::sort(rows);
  return rows.back() > 0.12F + 2 * rows[rows.size() / 2];
}

}  // namespace

bool wears_glasses(const Portrait& portrait) {
  const auto has_rim = [&](const Opening& eye) {
    return has_line(portrait, eye.centre(), -0.42F, -0.13F);
  };
  return has_line(portrait, portrait.face.points(0, mark::kBridge), -0.1F, 0.2F) &&
         std::ranges::all_of(portrait.face.eyes, has_rim);
}

void hold_glasses(const Face& face, const Vector2f& point, Offsets& offsets) {
  const float framed = ramp(std::abs(point.x()), 0.95, 0.8) * ramp(point.y(), 0.45, 0.3) *
                       ramp(point.y(), -0.5, -0.34);
  float on_lid = 0;
  for (const Opening& eye : face.eyes) {
    const float away = std::max(point.y() - eye.upper(point.x()), eye.lower(point.x()) - point.y());
    on_lid += ramp(away, 0.08, 0.03) * ramp(std::abs(eye.across(point.x())), 1.4, 1.1);
  }
  constexpr int kLidWeights = head::arkit::jawForward;
  offsets.leftCols<kLidWeights>() *= std::min(on_lid, 1.0F);
  offsets.rightCols<head::arkit::kWeights - kLidWeights>() *= 1 - framed;
}

}  // namespace embodiedhead::fit
