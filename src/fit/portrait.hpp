#pragma once

#include <opencv2/core.hpp>

#include <filesystem>

#include "fit/face.hpp"

namespace embodiedhead::fit {

// A square of face space, a little larger than what is shown so that the body can sway.
inline constexpr float kCanvasSide = 4.5F;
inline constexpr float kCanvasCentreY = -0.25F;

/// A photo, levelled and scaled onto the canvas, with its background taken away.
struct Portrait {
  /// RGB from 0 to 1. The person's colours carry on beyond their outline.
  cv::Mat3f colour;
  cv::Mat1f matte;
  Face face;

  [[nodiscard]] float pixels_per_unit() const {
    return static_cast<float>(colour.cols) / kCanvasSide;
  }
  [[nodiscard]] cv::Point2f to_pixels(const Vector2f& point) const;
  [[nodiscard]] Vector2f to_face(cv::Point2f pixel) const;
  [[nodiscard]] Vector3f colour_at(const Vector2f& point) const;
  [[nodiscard]] float matte_at(const Vector2f& point) const;
};

/// Throws if the photo has no face, or one too small or turned too far.
Portrait read_portrait(const std::filesystem::path& photo, int pixels_per_unit);

}  // namespace embodiedhead::fit
