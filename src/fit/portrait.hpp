#pragma once

#include <filesystem>

#include "fit/face.hpp"
#include "fit/vision_net.hpp"
#include "media/image.hpp"

namespace embodiedhead::fit {

/// A square of face space, centred on x = 0, as pixels.
struct Canvas {
  float side = 0;
  float centre_y = 0;
  float pixels_per_unit = 0;

  [[nodiscard]] int pixels() const { return cvRound(side * pixels_per_unit); }
  [[nodiscard]] cv::Point2f to_pixels(const Vector2f& point) const;
  [[nodiscard]] Vector2f to_face(cv::Point2f pixel) const;
};

/// Wide enough for both arms, and deep enough for a tall picture.
inline constexpr Canvas kBustCanvas{6.5, -0.625, 128};

/// A photo, levelled on the eyes and scaled onto a canvas, with its background taken away.
struct Portrait {
  Canvas canvas;
  /// RGB from 0 to 1. The person's colours carry on beyond their outline.
  cv::Mat3f colour;
  cv::Mat1f matte;
  Face face;
  float body_roll = 0;  ///< The turn about the face's pivot that puts the body upright again.
  float lowest = 0;     ///< The y of the photo's lower edge, once it is upright.
  cv::Mat3b setting;    ///< Upright, with the person filled in. Empty if the photo was a cut-out.

  [[nodiscard]] Vector3f colour_at(const Vector2f& point) const;
  [[nodiscard]] float matte_at(const Vector2f& point) const;
};

/// `found` are its face's landmarks. It throws, naming `origin`, if that is too small or turned too
/// far.
Portrait make_portrait(const media::Image& image, const Landmarks& found, const Canvas& canvas,
                       const std::filesystem::path& origin);
/// The same for the largest face in a file. It also throws if there is none.
Portrait read_portrait(const std::filesystem::path& photo, const Canvas& canvas = kBustCanvas);

}  // namespace embodiedhead::fit
