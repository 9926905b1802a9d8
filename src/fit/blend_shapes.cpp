#include "fit/blend_shapes.hpp"

#include <cmath>

#include "base/curves.hpp"

namespace embodiedhead::fit {
namespace {

using enum head::arkit::Value;
using head::arkit::Value;

constexpr float kJawDrop = 0.36F;  // Of the lower lip, at jawOpen 1.
constexpr float kJawSlide = 0.09F;

/// A weight that has a right and a left version.
Value sided(int side, Value right, Value left) { return side == 0 ? right : left; }

float outward(int side) { return side == 0 ? -1 : 1; }

/// 1 at `centre`, falling to 0 on the ellipse with these radii.
float bump(const Vector2f& point, const Vector2f& centre, float width, float height) {
  return ramp((point - centre).cwiseQuotient(Vector2f(width, height)).norm(), 1, 0);
}

/// A point of skin, as the mouth sees it.
struct NearMouth {
  NearMouth(const Face& face, const Vector2f& point, Band band)
      : lower(band == Band::jaw),
        x(point.x() - face.mouth.centre()),
        away(std::abs(point.y() - (lower ? face.mouth.lower : face.mouth.upper)(point.x()))) {
    const float across = face.mouth.across(point.x()) / (1 + 4 * away);
    // An ellipse along the lips' edge, and a wider, softer bell away from it.
    parted = std::pow(std::max(0.0F, 1 - square(across)), std::min(0.8F + 7 * away, 2.0F));
    const float middle = face.mouth.centre();
    const float thickness =
        std::max(0.03F, lower ? face.mouth.lower(middle) - face.lips.lower(middle)
                              : face.lips.upper(middle) - face.mouth.upper(middle));
    border = parted * ramp(away, 0.01, thickness) * ramp(away, thickness + 0.2F, thickness);
    lip = parted * ramp(away, lower ? 0.42F : 0.3F, 0.04);
    surround = ramp(away, lower ? 0.55F : 0.4F, 0.03) * ramp(std::abs(x), 0.8, 0.25);
  }

  bool lower;
  float x;             ///< From the middle of the mouth.
  float away;          ///< From the lips' meeting line.
  float parted = 0;    ///< How far the two sides may move apart here; 0 beyond the corners.
  float border = 0;    ///< 0 where the lips meet, 1 at their outer border.
  float lip = 0;       ///< 1 on the lip, fading toward the nose or chin.
  float surround = 0;  ///< 1 on the whole mouth, corners too, fading over the cheeks.
};

void sculpt_jaw(const Face& face, const Vector2f& point, const NearMouth& near, Offsets& offsets) {
  // The corners of the mouth, and the cheeks beside them, go part of the way with the jaw.
  constexpr float kCornerShare = 0.42F;
  const float share = near.lower ? std::lerp(kCornerShare, 1.0F, near.parted)
                                 : kCornerShare * (1 - near.parted) * ramp(near.away, 0.55, 0);
  const float follows =
      share * ramp(std::abs(near.x), 1.05, 0.3) * ramp(face.beyond_outline(point), 0.6, 0.02);
  const float back = 0.06F + 0.2F * std::min(near.away, 0.5F);
  offsets.col(jawOpen) = follows * Vector3f(0, -kJawDrop, -back);
  offsets(0, jawOpen) = -0.13F * near.x * near.surround;
  offsets.col(jawForward) = follows * Vector3f(0, 0, kJawSlide);
  offsets.col(jawLeft) = follows * Vector3f(kJawSlide, 0, 0);
  offsets.col(jawRight) = -offsets.col(jawLeft);
  offsets(1, mouthClose) = kJawDrop * near.lip * (near.lower ? 0.78F : -0.22F);
}

void sculpt_lips(const NearMouth& near, Offsets& offsets) {
  const float open = near.lower ? -1 : 1;
  const float centre = near.lip * ramp(std::abs(near.x), 0.3, 0);
  offsets.col(mouthPucker) =
      Vector3f(-0.32F * near.x * near.surround, open * (0.028F * near.border - 0.007F * near.lip),
               0.1F * near.surround);
  offsets.col(mouthFunnel) =
      Vector3f(-0.18F * near.x * near.surround, open * (0.045F * centre + 0.018F * near.border),
               0.08F * near.lip);
  offsets(0, mouthLeft) = 0.12F * near.surround;
  offsets(0, mouthRight) = -0.12F * near.surround;
  offsets.col(near.lower ? mouthRollLower : mouthRollUpper) =
      near.border * Vector3f(0, near.lower ? 0.055F : -0.035F, -0.03);
  // Shut lips move together, so shrugs never part or cross them.
  offsets(1, mouthShrugLower) = 0.04F * near.surround + (near.lower ? 0.02F * near.border : 0);
  offsets.col(mouthShrugUpper) = near.surround * Vector3f(0, 0.02, 0.03);
}

void sculpt_mouth_side(const Face& face, const Vector2f& point, const NearMouth& near, int side,
                       Offsets& offsets) {
  const float out = outward(side);
  const float half = ramp(out * near.x, -0.2, 0.2);
  const Vector2f corner = side == 0 ? face.mouth.upper.front() : face.mouth.upper.back();
  const float reach = out * near.x / face.mouth.half_width();
  const float pulled = bump(point, corner, 0.5, 0.5) * ramp(reach, -0.3, 1);
  const float raised =
      bump(point, corner + Vector2f(0.04F * out, 0.06), 0.45, 0.6) * ramp(reach, -0.4, 1.1);
  offsets.col(sided(side, mouthSmileRight, mouthSmileLeft)) =
      Vector3f(0.085F * out * pulled, 0.1F * raised, -0.05F * pulled);
  offsets(1, sided(side, mouthFrownRight, mouthFrownLeft)) = -0.06F * pulled;
  offsets.col(sided(side, mouthDimpleRight, mouthDimpleLeft)) =
      bump(point, corner, 0.25, 0.25) * Vector3f(0.035F * out, 0.005, -0.04);
  offsets.col(sided(side, mouthStretchRight, mouthStretchLeft)) =
      pulled * Vector3f(0.08F * out, -0.012, -0.03);
  offsets(1, sided(side, mouthPressRight, mouthPressLeft)) =
      half * near.border * (near.lower ? 0.028F : -0.02F);
  if (near.lower) {
    offsets(1, sided(side, mouthLowerDownRight, mouthLowerDownLeft)) = -0.08F * half * near.lip;
  } else {
    offsets(1, sided(side, mouthUpperUpRight, mouthUpperUpLeft)) = 0.06F * half * near.lip;
  }
  offsets.col(cheekPuff) +=
      bump(point, corner + Vector2f(0.2F * out, 0.02), 0.35, 0.4) * Vector3f(0.06F * out, 0, 0.06);
}

void sculpt_lids(const Face& face, const Vector2f& point, Band band, int side, Offsets& offsets) {
  const Opening& eye = face.eyes.at(side);
  const bool upper = band == Band::brow;
  const float away = std::abs(point.y() - (upper ? eye.upper : eye.lower)(point.x()));
  // The lashes run on past the eye's corners, so just above the edge the whole fringe moves.
  const float fringe = upper ? 1 + 0.25F * ramp(away, 0, 0.04) : 1;
  const float gap = eye.gap(eye.centre() + (point.x() - eye.centre()) / fringe);
  // The lashes keep their thickness; the skin between them and the brow stretches.
  const float lid = upper ? ramp(away, 0.095, 0.018) : ramp(away, 0.12, 0.01);
  const float overlap = 0.012F * ramp(gap, 0, 0.03);
  const auto move = [&](Value right, Value left, float upper_lid, float lower_lid) {
    offsets(1, sided(side, right, left)) = lid * (upper ? upper_lid : lower_lid);
  };
  move(eyeBlinkRight, eyeBlinkLeft, -0.85F * gap - overlap, 0.15F * gap);
  move(eyeSquintRight, eyeSquintLeft, -0.08F * gap, 0.3F * gap);
  move(eyeWideRight, eyeWideLeft, 0.25F * gap, -0.06F * gap);
  move(eyeLookDownRight, eyeLookDownLeft, -0.4F * gap, -0.1F * gap);
  move(eyeLookUpRight, eyeLookUpLeft, 0.2F * gap, 0.08F * gap);
}

void sculpt_brow(const Face& face, const Vector2f& point, int side, Offsets& offsets) {
  const float out = outward(side);
  const Vector2f brow = face.points.col(mark::kEyes.at(side).brow).head<2>();
  const float free = ramp(point.y() - face.upper_eye_line(point.x()), 0.01, 0.13);
  const auto part = [&](float shift, float width) {
    return free * bump(point, brow + Vector2f(shift * out, 0.03), width, 0.55);
  };
  offsets.col(sided(side, browDownRight, browDownLeft)) =
      part(-0.12, 0.5) * Vector3f(-0.02F * out, -0.06, 0);
  offsets(1, browInnerUp) += 0.075F * part(-0.22, 0.38);
  offsets(1, sided(side, browOuterUpRight, browOuterUpLeft)) = 0.075F * part(0.08, 0.4);
}

void sculpt_cheek(const Face& face, const Vector2f& point, const NearMouth& near, int side,
                  Offsets& offsets) {
  const float free =
      ramp(face.lower_eye_line(point.x()) - point.y(), 0, 0.1) * ramp(near.away, 0, 0.15);
  const Vector2f cheek(face.eyes.at(side).centre(), -0.28);
  const Vector2f nostril =
      face.points.col(mark::kUnderNose).head<2>() + Vector2f(0.16F * outward(side), 0.1);
  offsets(1, sided(side, cheekSquintRight, cheekSquintLeft)) =
      0.04F * free * bump(point, cheek, 0.33, 0.35);
  offsets(1, sided(side, noseSneerRight, noseSneerLeft)) =
      0.04F * free * bump(point, nostril, 0.22, 0.35);
}

}  // namespace

Offsets skin_offsets(const Face& face, const Vector2f& point, Band band) {
  Offsets offsets = Offsets::Zero();
  const NearMouth near(face, point, band);
  if (band != Band::brow) {
    sculpt_jaw(face, point, near, offsets);
    sculpt_lips(near, offsets);
  }
  for (const int side : {0, 1}) {
    if (band != Band::jaw) sculpt_lids(face, point, band, side, offsets);
    if (band != Band::brow) sculpt_mouth_side(face, point, near, side, offsets);
    if (band == Band::brow) sculpt_brow(face, point, side, offsets);
    if (band == Band::cheek) sculpt_cheek(face, point, near, side, offsets);
  }
  return offsets;
}

Offsets iris_offsets(int side) {
  constexpr float kSlide = 0.065F;  // An eyeball's radius, times the sine of a full look.
  Offsets offsets = Offsets::Zero();
  offsets(0, sided(side, eyeLookOutRight, eyeLookOutLeft)) = kSlide * outward(side);
  offsets(0, sided(side, eyeLookInRight, eyeLookInLeft)) = -kSlide * outward(side);
  offsets(1, sided(side, eyeLookUpRight, eyeLookUpLeft)) = 0.7F * kSlide;
  offsets(1, sided(side, eyeLookDownRight, eyeLookDownLeft)) = -0.8F * kSlide;
  return offsets;
}

Offsets lower_teeth_offsets() {
  Offsets offsets = Offsets::Zero();
  offsets.col(jawOpen) = Vector3f(0, -0.85F * kJawDrop, -0.06);
  offsets(2, jawForward) = kJawSlide;
  offsets(0, jawLeft) = kJawSlide;
  offsets(0, jawRight) = -kJawSlide;
  return offsets;
}

Offsets tongue_offsets() {
  Offsets offsets = 0.8F * lower_teeth_offsets();
  offsets.col(tongueOut) = Vector3f(0, 0.07, 0.1);
  return offsets;
}

}  // namespace embodiedhead::fit
