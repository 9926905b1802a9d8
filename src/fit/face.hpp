#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "fit/landmarks.hpp"

/// Face space: the origin lies between the outer eye corners, which are one unit apart.
/// x is the picture's right, y is up and z is toward the viewer.
namespace embodiedhead::fit {

inline constexpr float kMetresPerUnit = 0.09F;

/// A smooth curve y(x) through some landmarks, level beyond its ends.
class Contour {
 public:
  Contour(const Landmarks& points, std::span<const int> indices);

  float operator()(float x) const;
  [[nodiscard]] const Vector2f& front() const { return knots_.front(); }
  [[nodiscard]] const Vector2f& back() const { return knots_.back(); }

 private:
  std::vector<Vector2f> knots_;
};

/// The two edges of a mouth or an eye, which meet at its corners.
struct Opening {
  Contour upper;
  Contour lower;

  [[nodiscard]] float centre() const { return (upper.front().x() + upper.back().x()) / 2; }
  [[nodiscard]] float half_width() const { return (upper.back().x() - upper.front().x()) / 2; }
  /// -1 and 1 at the corners.
  [[nodiscard]] float across(float x) const { return (x - centre()) / half_width(); }
  [[nodiscard]] float gap(float x) const { return std::max(0.0F, upper(x) - lower(x)); }
  /// How a gap narrows: 1 in the middle, and 0 at the corners.
  [[nodiscard]] float parting(float x) const {
    return std::sqrt(std::max(0.0F, 1 - across(x) * across(x)));
  }
};

/// The skin is cut along the eyes and along the mouth, into three bands.
enum class Band : std::uint8_t { brow, cheek, jaw };

struct Face {
  explicit Face(Landmarks landmarks);

  /// The band that a landmark lies in.
  [[nodiscard]] Band band_of(int landmark) const;
  /// The edges of the cut that runs through both eyes.
  [[nodiscard]] float upper_eye_line(float x) const { return eye_line(x, &Opening::upper); }
  [[nodiscard]] float lower_eye_line(float x) const { return eye_line(x, &Opening::lower); }
  /// How far a point lies beyond the face's outline; negative inside it.
  [[nodiscard]] float beyond_outline(const Vector2f& point) const;
  /// Where the head turns.
  [[nodiscard]] Vector3f pivot() const;

  Landmarks points;
  Opening mouth;
  Opening lips;                 ///< Their outer borders.
  std::array<Opening, 2> eyes;  ///< The subject's right, then left.
  float tuck = 0;               ///< How far the lower lip slides behind the upper when they shut.
  bool shows_teeth = false;

 private:
  [[nodiscard]] float eye_line(float x, Contour Opening::* edge) const;
};

/// How far to move a point of skin, upward, so that the face's lips meet.
float lip_closing(const Face& face, const Vector2f& point, Band band);

/// The same face with its lips shut.
Face with_lips_shut(const Face& face);

}  // namespace embodiedhead::fit
