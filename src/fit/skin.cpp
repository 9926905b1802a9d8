#include <algorithm>
#include <cmath>
#include <iterator>

#include "base/curves.hpp"
#include "fit/glasses.hpp"
#include "fit/parts.hpp"

namespace embodiedhead::fit {
namespace {

constexpr float kTop = kBustCanvas.centre_y + kBustCanvas.side / 2;
constexpr float kBottom = kBustCanvas.centre_y - kBustCanvas.side / 2;

/// Distances from 0 to `length` whose steps, in pixels, start at `first` and grow to `largest`.
std::vector<float> widening(float length, float first, float largest) {
  std::vector<float> distances{0};
  for (float step = first; distances.back() < length;) {
    distances.push_back(distances.back() + step * kPixel);
    step = std::min(largest, step * 1.14F + 0.2F);
  }
  const float scale = length / distances.back();
  for (float& distance : distances) distance *= scale;
  return distances;
}

std::vector<float> columns() {
  constexpr float kFeatures = 18 * 4 * kPixel;  // Just beyond the eyes' outer corners.
  std::vector<float> xs = evenly(-kFeatures, kFeatures, 36);
  for (const float beyond : widening(kBustCanvas.side / 2 - kFeatures, 5, 24)) {
    if (beyond > 0) xs.insert(xs.end(), {-kFeatures - beyond, kFeatures + beyond});
  }
  std::ranges::sort(xs);
  return xs;
}

/// A Gaussian reaches about a pixel past the cut, so the lids are cut that much wider.
float lid_margin(const Face& face, float x) {
  return 0.6F * kPixel * ramp(face.eyes[0].gap(x) + face.eyes[1].gap(x), 0, 0.03);
}

std::vector<float> rows(const Face& face, Band band, float x) {
  std::vector<float> ys;
  const auto run = [&](float from, float to, const std::vector<float>& distances) {
    for (const float distance : distances)
      ys.push_back(std::lerp(from, to, distance / distances.back()));
  };
  if (band == Band::brow) {
    run(face.upper_eye_line(x) + lid_margin(face, x), kTop, widening(kTop, 1, 20));
  } else if (band == Band::jaw) {
    run(std::min(face.mouth.lower(x), face.mouth.upper(x)), kBottom,
        widening(-0.8F - kBottom, 1, 24));
  } else {
    const float eye = face.lower_eye_line(x) - lid_margin(face, x);
    const float middle = (eye + face.mouth.upper(x)) / 2;
    run(eye, middle, widening(0.38, 1, 8));
    ys.pop_back();
    run(face.mouth.upper(x), middle, widening(0.38, 1, 8));
  }
  std::ranges::sort(ys, std::greater());
  return ys;
}

/// Detail goes where people look.
float spacing(const Portrait& portrait, const Vector2f& point) {
  const Face& face = portrait.face;
  const auto within = [&](const Opening& opening, float beside, float above, float below) {
    return std::abs(point.x() - opening.centre()) < opening.half_width() + beside &&
           point.y() < opening.upper(point.x()) + above &&
           point.y() > opening.lower(point.x()) - below;
  };
  if (within(face.lips, 0.04, 0.02, 0.02) || within(face.eyes[0], 0.06, 0.09, 0.05) ||
      within(face.eyes[1], 0.06, 0.09, 0.05)) {
    return 1;
  }
  const float beyond = face.beyond_outline(point);
  const auto changes = [&](const Vector2f& step) {
    return std::abs(portrait.matte_at(point + step) - portrait.matte_at(point - step)) > 0.5F;
  };
  const bool on_silhouette = changes({0.07, 0.07}) || changes({0.07, -0.07});
  const bool seldom_shown = std::abs(point.x()) > 2.2F || point.y() < -2.5F;
  if (seldom_shown) return on_silhouette ? 2.5 : 4;
  if (beyond < -0.05F || on_silhouette) return 1.5;
  return point.y() > -0.6F || beyond < 0.25F ? 2 : 3;
}

Sheet::Vertex vertex(const Face& face, const Face& rest, bool glasses, Band band,
                     const Vector2f& point) {
  const float lift = lip_closing(face, point, band);
  Offsets offsets = skin_offsets(rest, point + Vector2f(0, lift), band);
  if (glasses) hold_glasses(face, point, offsets);
  return {
      .depth = relief(face, point),
      .lift = lift,
      .head = std::max(ramp(face.beyond_outline(point), 0.7, 0.02), ramp(point.y(), -1.1, -0.4)),
      .offsets = offsets};
}

/// A lid or a lip that took on the white beside it would show that white whenever it shut.
Freedom freedom(const Portrait& portrait, const Vector2f& point) {
  const Face& face = portrait.face;
  const auto borders = [&](const Opening& opening) {
    return opening.gap(point.x()) > 0.01F && point.y() < opening.upper(point.x()) + 2.5F * kPixel &&
           point.y() > opening.lower(point.x()) - 2.5F * kPixel;
  };
  // Refinement sees only the middle of the canvas, and at its edge only part of each Gaussian.
  if ((point - Vector2f(0, kCameraY)).lpNorm<Eigen::Infinity>() > kRefinedSide / 2 - 0.1F)
    return {};
  if (borders(face.mouth) || borders(face.eyes[0]) || borders(face.eyes[1])) return {0.4, 0.05};
  return {0.4, 0.4, portrait.matte_at(point) < 0.99F ? 0.4F : 0};
}

Vector4f paint(const Portrait& portrait, Band band, Vector2f point) {
  // The edges of parted lips take their colour from further in, clear of the teeth, and darken.
  const Opening& mouth = portrait.face.mouth;
  float shade = 1;
  if (band != Band::brow) {
    const float inward = band == Band::cheek ? 1 : -1;
    const float away = inward * (point.y() - (inward > 0 ? mouth.upper : mouth.lower)(point.x()));
    const float edge = ramp(mouth.gap(point.x()), 0, 0.015) * ramp(away, 3 * kPixel, 0);
    point.y() += inward * 2.5F * kPixel * edge;
    shade = 1 - 0.58F * edge;
  }
  // Several Gaussians overlap at each point, so each needs less than the matte's own opacity.
  const float matte = portrait.matte_at(point);
  const Vector3f colour = shade * portrait.colour_at(point);
  return {colour.x(), colour.y(), colour.z(),
          0.98F * (0.4F * matte + 0.6F * std::pow(matte, 4.0F))};
}

}  // namespace

float relief(const Face& face, const Vector2f& point) {
  const float beyond = face.beyond_outline(point);
  // Smoother toward the outline, where the real surface falls away too steeply for a sheet.
  const float softness = std::lerp(0.08F, 0.26F, ramp(beyond, -0.35, 0.05));
  const auto marks = face.points.leftCols(mark::kFacePoints);
  const Eigen::ArrayXf weights =
      ((marks.topRows<2>().colwise() - point).colwise().squaredNorm().array() + square(softness))
          .inverse()
          .square()
          .square();
  const float depth = (weights * marks.row(2).transpose().array()).sum() / weights.sum();
  return depth * ramp(beyond, std::lerp(0.55F, 1.1F, ramp(point.y(), -0.3, 0.6)), -0.1);
}

std::vector<Sheet> skin_sheets(const Portrait& portrait, const Face& rest) {
  const Face& face = portrait.face;
  const bool glasses = wears_glasses(portrait);
  const auto sheet = [&](Band band, auto kept) {
    return Sheet{.columns = columns(),
                 .rows =
                     [&, band, kept](float x) {
                       const std::vector<float> all = rows(face, band, x);
                       const std::span<const float> part = kept(std::span(all));
                       return std::vector(part.begin(), part.end());
                     },
                 .vertex = [&, band, glasses](
                               const Vector2f& p) { return vertex(face, rest, glasses, band, p); },
                 .paint = [&, band](const Vector2f& p) { return paint(portrait, band, p); },
                 .spacing = [&](const Vector2f& p) { return spacing(portrait, p); },
                 .freedom = [&](const Vector2f& p) { return freedom(portrait, p); }};
  };
  constexpr std::size_t kLidRows = 5;  // About nine pixels.
  std::vector sheets{sheet(Band::brow, [](auto all) { return all.first(all.size() - kLidRows); })};
  // They would come down over the frames of glasses.
  if (!glasses) std::ranges::copy(lid_sheets(portrait, rest), std::back_inserter(sheets));
  sheets.push_back(sheet(Band::brow, [](auto all) { return all.last(kLidRows + 1); }));
  for (const Band band : {Band::cheek, Band::jaw}) sheets.push_back(sheet(band, std::identity()));
  return sheets;
}

}  // namespace embodiedhead::fit
