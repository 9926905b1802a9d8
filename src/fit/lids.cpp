#include <algorithm>
#include <cmath>

#include "base/curves.hpp"
#include "fit/parts.hpp"

namespace embodiedhead::fit {
namespace {

// Where it waits, above the eye.
constexpr float kTop = 0.13F;
constexpr float kBottom = 0.085F;

/// The mean of the brighter skin around an eye, short of its highlights.
Vector3f lid_colour(const Portrait& portrait, const Opening& eye) {
  std::vector<Vector3f> samples;
  for (const float x : evenly(eye.upper.front().x(), eye.upper.back().x(), 12)) {
    for (const float away : evenly(0.025, 0.085, 4)) {
      samples.push_back(portrait.colour_at({x, eye.upper(x) + away}));
      samples.push_back(portrait.colour_at({x, eye.lower(x) - away}));
    }
  }
  std::ranges::sort(samples, {}, [](const Vector3f& colour) { return colour.sum(); });
  const auto count = std::ssize(samples);
  return Eigen::Matrix3Xf::Map(samples[0].data(), 3, count)
      .middleCols(count * 35 / 100, count / 2)
      .rowwise()
      .mean();
}

}  // namespace

std::vector<Sheet> lid_sheets(const Portrait& portrait, const Face& rest) {
  std::vector<Sheet> sheets;
  for (const int side : {0, 1}) {
    const Opening* eye = &portrait.face.eyes.at(side);
    const auto down = [=](const Vector2f& p) {
      return (eye->upper(p.x()) + kTop - p.y()) / (kTop - kBottom);
    };
    const float reach = 1.25F * eye->half_width();
    sheets.push_back(
        {.columns = evenly(eye->centre() - reach, eye->centre() + reach, 12),
         .rows = [=](float x) { return evenly(eye->upper(x) + kTop, eye->upper(x) + kBottom, 1); },
         .vertex =
             [=, &rest](const Vector2f& p) {
               Offsets offsets = skin_offsets(rest, p, Band::brow);
               offsets(1, side == 0 ? head::arkit::eyeBlinkRight : head::arkit::eyeBlinkLeft) =
                   -down(p) * (kBottom + 0.85F * eye->gap(p.x()));
               return Sheet::Vertex{.depth = relief(rest, p), .offsets = offsets};
             },
         .paint =
             [=, skin = lid_colour(portrait, *eye)](const Vector2f& p) {
               const float across = std::abs(eye->across(p.x()));
               const float round = 1.06F - 0.2F * square(across) - 0.7F * square(down(p) - 0.62F);
               const float lashes = ramp(down(p), 0.82, 0.97) * ramp(across, 1.1, 0.8);
               const Vector3f colour = skin * round * (1 - 0.8F * lashes);
               return Vector4f(colour.x(), colour.y(), colour.z(),
                               0.62F * ramp(across, 1.25, 0.7) * ramp(down(p), 0.2, 0.55));
             },
         .spacing = [](const Vector2f&) { return 0.55F; }});
  }
  return sheets;
}

}  // namespace embodiedhead::fit
