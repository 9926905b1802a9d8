#pragma once

#include <functional>
#include <vector>

#include "fit/blend_shapes.hpp"
#include "head/avatar.hpp"

namespace embodiedhead::fit {

using Eigen::Vector4f;

/// The side of one pixel of a 512-pixel picture, in face space.
inline constexpr float kPixel = 1 / 128.0F;

/// Which of the photo's pixels may correct a sheet's colours.
enum class Part : std::uint8_t { skin, eye, painted };

/// A grid of quads, tiled with flat Gaussians. Points are as seen in the photo, in face space.
struct Sheet {
  struct Vertex {
    float depth = 0;
    float lift = 0;  ///< From the photo's pose to the resting one.
    float head = 1;  ///< How much of the head's motion it follows; the rest is the body's.
    Offsets offsets = Offsets::Zero();
  };

  Part part = Part::painted;
  std::vector<float> columns;                       ///< The x of each.
  std::function<std::vector<float>(float x)> rows;  ///< The y of each, as many in every column.
  std::function<Vertex(const Vector2f&)> vertex;
  std::function<Vector4f(const Vector2f&)> paint;  ///< RGB and opacity.
  std::function<float(const Vector2f&)> spacing;   ///< Between Gaussians, in pixels.
};

/// `steps + 1` even values from `first` to `last`.
std::vector<float> evenly(float first, float last, int steps);

struct Assembly {
  head::Avatar avatar;
  Tensor photo_pose;        ///< [3, vertices]
  std::vector<Part> parts;  ///< Of each Gaussian.
};

/// Joins sheets, given front to back, into an avatar whose head turns about `pivot`.
Assembly assemble(const std::vector<Sheet>& sheets, const Vector3f& pivot);

}  // namespace embodiedhead::fit
