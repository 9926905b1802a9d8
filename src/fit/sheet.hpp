#pragma once

#include <functional>
#include <vector>

#include "fit/blend_shapes.hpp"
#include "head/avatar.hpp"

namespace embodiedhead::fit {

using Eigen::Vector4f;

/// The side of one pixel of a 512-pixel picture, in face space.
inline constexpr float kPixel = 1 / 128.0F;

// The camera that is taken to have made the photo: a portrait lens, aimed just under the eyes.
inline constexpr float kCameraY = -0.25F;
inline constexpr float kCameraDistance = 16;

inline constexpr float kRefinedSide = 4.5F;  ///< Of the square about that aim which is refined.

/// How far refinement may change a Gaussian. More would show once the face moves.
struct Freedom {
  float darker = 0;
  float lighter = 0;
  float opacity = 0;
};

/// A grid of quads, tiled with flat Gaussians. Points are as seen in the photo, in face space.
struct Sheet {
  struct Vertex {
    float depth = 0;
    float lift = 0;  ///< From the photo's pose to the resting one.
    float head = 1;  ///< How much of the head's motion it follows; the rest is the body's.
    Offsets offsets = Offsets::Zero();
  };

  std::vector<float> columns;                       ///< The x of each.
  std::function<std::vector<float>(float x)> rows;  ///< The y of each, as many in every column.
  std::function<Vertex(const Vector2f&)> vertex;
  std::function<Vector4f(const Vector2f&)> paint;  ///< RGB and opacity.
  std::function<float(const Vector2f&)> spacing;   ///< Between Gaussians, in pixels.
  std::function<Freedom(const Vector2f&)> freedom = [](const Vector2f&) { return Freedom(); };
};

/// `steps + 1` even values from `first` to `last`.
std::vector<float> evenly(float first, float last, int steps);

struct Assembly {
  head::Avatar avatar;
  Tensor photo_pose;  ///< [3, vertices]
  Tensor freedom;     ///< [3, gaussians]
};

/// Joins sheets, given front to back, into an avatar. To find its rest, it takes out the `shown`
/// expression and turn of the head, and turns the body by `body_roll`, both about `pivot`.
Assembly assemble(const std::vector<Sheet>& sheets, const Vector3f& pivot,
                  const head::arkit::Pose& shown, float body_roll);

}  // namespace embodiedhead::fit
