#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

#include "base/curves.hpp"
#include "fit/parts.hpp"

namespace embodiedhead::fit {
namespace {

/// One tooth, as seen from the front, counting out from the middle.
struct Tooth {
  float outer;    ///< Where its outer side lies.
  float shorter;  ///< Than the first.
  float rounded;  ///< How far its corners are worn back.
};
constexpr std::array<Tooth, 6> kUpperTeeth{{{0.088, 0, 0.008},
                                            {0.152, 0.009, 0.012},
                                            {0.205, 0.004, 0.022},
                                            {0.245, 0.013, 0.016},
                                            {0.278, 0.019, 0.014},
                                            {0.305, 0.024, 0.012}}};
constexpr std::array<Tooth, 6> kLowerTeeth{{{0.054, 0, 0.005},
                                            {0.110, 0.001, 0.006},
                                            {0.168, -0.004, 0.016},
                                            {0.215, -0.004, 0.014},
                                            {0.255, -0.008, 0.012},
                                            {0.290, -0.012, 0.012}}};
constexpr float kToothHeight = 0.105F;

/// The light on this face, for the parts that the photo does not show.
struct Palette {
  explicit Palette(const Portrait& portrait) {
    std::vector<float> greys(mark::kFacePoints);
    for (int i = 0; i < mark::kFacePoints; ++i) {
      greys[i] = portrait.colour_at(portrait.face.points.col(i).head<2>()).mean();
    }
    std::ranges::sort(greys);
    const float bright = greys[greys.size() * 9 / 10];
    enamel = Vector3f(1, 0.93, 0.84) * std::clamp(0.6F * bright + 0.4F, 0.6F, 0.86F);
    Vector3f lip = Vector3f::Zero();
    for (const int index : mark::kLowerLipRings[2]) {
      lip += portrait.colour_at(portrait.face.points.col(index).head<2>()) /
             mark::kLowerLipRings[2].size();
    }
    flesh = (lip + Vector3f(1.5, 0.72, 0.75) * lip.mean()) / 2;
  }

  Vector3f enamel;
  Vector3f flesh;
};

Vector4f with_opacity(const Vector3f& colour, float opacity) {
  return {colour.x(), colour.y(), colour.z(), opacity};
}

/// `x` is from the middle of the mouth, and `root` the distance from the biting edge to the gum.
Vector4f paint_teeth(const Palette& palette, std::span<const Tooth> teeth, float x, float root,
                     float light) {
  const auto tooth = std::ranges::upper_bound(teeth, std::abs(x), {}, &Tooth::outer);
  if (tooth == teeth.end()) return Vector4f::Zero();
  const float inner = tooth == teeth.begin() ? 0 : (tooth - 1)->outer;
  const float across = 2 * (std::abs(x) - inner) / (tooth->outer - inner) - 1;
  // No two real teeth match, so each gets its own small change of length and shade.
  const float quirk = std::sin(std::copysign(tooth->outer, x) * 91 + 1);
  const float edge =
      tooth->shorter + 0.002F * quirk + tooth->rounded * std::pow(std::abs(across), 3.5F);
  const float to_border = (1 - std::abs(across)) * (tooth->outer - inner) / 2;

  const float curved = (1 - 0.1F * square(across)) * (1 - 0.3F * ramp(to_border, 0.007, 0));
  const float deep = 1 - 0.82F * ramp(std::abs(x), 0.06, 0.3);
  const Vector3f warmth =
      Vector3f::Ones() - Vector3f(0.02, 0.06, 0.12) * ramp(root, 0.02, kToothHeight);
  const Vector3f enamel = palette.enamel.cwiseProduct(warmth) * curved * (1 + 0.025F * quirk);
  const float gum = ramp(root + 0.03F * square(across) - kToothHeight, -0.006, 0.006);
  return with_opacity(light * deep * ((1 - gum) * enamel + gum * palette.flesh),
                      0.85F * ramp(root - edge, 0, 1.2F * kPixel));
}

/// The y of the upper teeth's biting edge in the middle of the mouth, if the photo shows enough of
/// them.
std::optional<float> biting_edge(const Portrait& portrait) {
  const Opening& mouth = portrait.face.mouth;
  const float x = mouth.centre();
  const auto whiteness = [&](int step) {
    float sum = 0;
    for (const float beside : {-0.06F, -0.03F, 0.03F, 0.06F}) {
      sum += portrait.colour_at({x + beside, mouth.upper(x) - kPixel * static_cast<float>(step)})
                 .minCoeff() /
             4;
    }
    return sum;
  };
  const auto steps = static_cast<int>(std::min(mouth.gap(x), 0.13F) / kPixel);
  if (steps < 3 || !portrait.face.shows_teeth) return {};
  int step = std::ranges::max(std::views::iota(1, steps), {}, whiteness);
  const float brightest = whiteness(step);
  while (step <= steps && whiteness(step) > 0.7F * brightest) ++step;
  if (step < 4 || brightest < 0.25F) return {};
  return mouth.upper(x) - kPixel * (static_cast<float>(step) - 0.5F);
}

/// The photo's own upper teeth, carried on up behind the lip, and fading into the corners.
Sheet photographed_teeth(const Portrait& portrait, float middle_edge, Sheet teeth) {
  const Opening* mouth = &portrait.face.mouth;
  const auto edge = [=](float x) {
    const float along_lip = middle_edge + 0.6F * (mouth->lower(x) - mouth->lower(mouth->centre()));
    return std::max(along_lip, mouth->lower(x));
  };
  teeth.columns = evenly(mouth->upper.front().x(), mouth->upper.back().x(), 14);
  teeth.rows = [=](float x) { return evenly(mouth->upper(x) + 0.06F, edge(x) - kPixel, 2); };
  teeth.paint = [=, &portrait](const Vector2f& p) {
    const float highest = std::max(edge(p.x()), mouth->upper(p.x()) - 1.5F * kPixel);
    const Vector3f colour = portrait.colour_at({p.x(), std::min(p.y(), highest)});
    return with_opacity(colour, 0.9F * ramp(p.y() - edge(p.x()), -kPixel, 0.5F * kPixel) *
                                    ramp(std::abs(mouth->across(p.x())), 1, 0.85));
  };
  teeth.freedom = [](const Vector2f&) { return Freedom{0.3, 0.4, 0.3}; };
  return teeth;
}

Vector4f paint_tongue(const Palette& palette, float x, float below_top) {
  const float inside = below_top - 1.3F * square(x);
  const float light = (0.25F + 0.5F * ramp(inside, 0, 0.11)) *
                      (1 - 0.7F * ramp(std::abs(x), 0.04, 0.26)) *
                      (1 - 0.12F * ramp(std::abs(x), 0.03, 0));
  return with_opacity(light * palette.flesh, 0.9F * ramp(inside, 0, 0.03));
}

}  // namespace

std::vector<Sheet> mouth_sheets(const Portrait& portrait, const Face& rest) {
  const Palette palette(portrait);
  const float centre = rest.mouth.centre();
  const float seam = (rest.mouth.upper(centre - 0.1F) + rest.mouth.upper(centre + 0.1F)) / 2;

  const Opening& mouth = portrait.face.mouth;
  const float parted = mouth.gap(centre);
  const float freedom = 0.3F * ramp(parted, 0.01, 0.04);

  // `paint` takes the distance from the middle of the mouth, and the height above its seam.
  const auto arch = [=, &rest](float depth, float half_width, float top, float bottom,
                               float spacing, const Offsets& offsets, auto paint) {
    // In the photo, what follows the jaw is lower by its share of the lips' gap.
    const float lift = 0.6F * parted * offsets(1, head::arkit::jawOpen) /
                       lower_teeth_offsets()(1, head::arkit::jawOpen);
    return Sheet{
        .columns = evenly(centre - half_width, centre + half_width, 10),
        .rows = [=](float) { return evenly(seam - lift + top, seam - lift + bottom, 2); },
        .vertex =
            [=, &rest](const Vector2f& p) {
              return Sheet::Vertex{
                  .depth = relief(rest, {p.x(), seam}) - depth, .lift = lift, .offsets = offsets};
            },
        .paint =
            [=, &rest](const Vector2f& p) {
              // Nothing may show past the cheeks, even as the head turns.
              Vector4f painted = paint(p.x() - centre, p.y() - seam + lift);
              painted.w() *=
                  ramp(std::abs(rest.mouth.across(p.x())), 1.4, 1.2) *
                  ramp(rest.beyond_outline({p.x(), std::max(p.y(), seam - 0.2F)}), -0.04, -0.08);
              return painted;
            },
        .spacing = [=](const Vector2f&) { return spacing; },
        .freedom =
            [=](const Vector2f& p) {
              // A channel that fell to zero would leave a garish colour.
              const Vector4f painted = paint(p.x() - centre, p.y() - seam + lift);
              return Freedom{std::min(freedom, 0.6F * painted.head<3>().minCoeff()), freedom / 2};
            }};
  };
  constexpr float kUpperEdge = -0.03F;
  constexpr float kLowerEdge = 0.004F;
  Sheet upper_teeth = arch(
      0.08, 0.31, 0.11, kUpperEdge, 0.8, Offsets::Zero(),
      [=](float x, float y) { return paint_teeth(palette, kUpperTeeth, x, y - kUpperEdge, 1); });
  if (const auto edge = biting_edge(portrait))
    upper_teeth = photographed_teeth(portrait, *edge, upper_teeth);
  const Sheet lower_teeth = arch(
      0.11, 0.3, kLowerEdge + 0.015F, -0.16, 0.9, lower_teeth_offsets(),
      [=](float x, float y) { return paint_teeth(palette, kLowerTeeth, x, kLowerEdge - y, 0.6); });
  const Sheet tongue = arch(0.14, 0.3, 0.08, -0.16, 2, tongue_offsets(),
                            [=](float x, float y) { return paint_tongue(palette, x, 0.08F - y); });
  const Sheet throat = arch(0.15, 0.48, 0.2, -0.46, 3, Offsets::Zero(), [=](float, float) {
    return with_opacity(0.16F * palette.flesh, 0.99);
  });

  // It hangs from the upper lip, so the shade on the teeth moves with it.
  const float half_width = rest.mouth.half_width();
  const Sheet shadow{
      .columns = evenly(centre - half_width, centre + half_width, 18),
      .rows = [&](float x) { return evenly(mouth.upper(x) + 0.01F, mouth.upper(x) - 0.045F, 1); },
      .vertex =
          [&](const Vector2f& p) {
            const Vector2f lip(p.x(), rest.mouth.upper(p.x()));
            return Sheet::Vertex{.depth = relief(rest, lip) - 0.01F,
                                 .lift = lip.y() - mouth.upper(p.x()),
                                 .offsets = skin_offsets(rest, lip, Band::cheek)};
          },
      .paint =
          [&, palette](const Vector2f& p) {
            const float corner = ramp(std::abs(rest.mouth.across(p.x())), 0.45, 1);
            const float below = mouth.upper(p.x()) - p.y();
            return with_opacity(0.2F * palette.flesh,
                                (0.2F + 0.4F * corner) * ramp(below, 0.03F + 0.02F * corner, 0));
          },
      .spacing = [](const Vector2f&) { return 1.3F; },
      .freedom = [=](const Vector2f&) { return Freedom{.opacity = 2 * freedom}; }};
  return {shadow, upper_teeth, lower_teeth, tongue, throat};
}

}  // namespace embodiedhead::fit
