#include "fit/glasses.hpp"

#include <algorithm>

#include "base/curves.hpp"

namespace embodiedhead::fit {

bool wears_glasses(const Portrait& portrait) {
  constexpr float kReach = 0.016F;
  const float middle = portrait.face.points(0, mark::kBridge);
  const auto step_at = [&](float x, float y) {
    const Vector3f above = portrait.colour_at({x, y + kReach});
    const Vector3f below = portrait.colour_at({x, y - kReach});
    return (above - below).norm() / (std::max(above.norm(), below.norm()) + 0.3F);
  };
  for (int row = -12; row <= 24; ++row) {
    // A bridge may arch, so each column takes its best nearby row. Nearly all must show the line.
    std::vector<float> columns;
    for (int column = -6; column <= 6; ++column) {
      const float x = middle + 0.016F * static_cast<float>(column);
      const float y = 0.008F * static_cast<float>(row);
      columns.push_back(std::max({step_at(x, y - 0.01F), step_at(x, y), step_at(x, y + 0.01F)}));
    }
    std::ranges::sort(columns);
    if (columns[1] > 0.2F) return true;
  }
  return false;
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
