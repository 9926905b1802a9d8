#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace embodiedhead::splat {

inline constexpr std::size_t kFeatures = 32;

/// Gaussians bound to a mesh. A triangle's coordinates run from its first corner along its two
/// edges and its normal, so a Gaussian stretches with the skin. Each quantity has its own array.
struct Gaussians {
  std::vector<std::array<std::int32_t, 3>> triangles;
  std::vector<std::int32_t> triangle;
  std::array<std::vector<float>, 3> centre;
  std::array<std::vector<float>, 9> axes;  ///< Three vectors, each one standard deviation long.
  /// Red, green and blue, or `kFeatures` channels for a network to turn into a picture.
  std::vector<std::vector<float>> colour = std::vector<std::vector<float>>(3);
  std::vector<float> opacity;
  /// Drawn front to back as stored. Sheets of flat Gaussians would flicker if sorted by depth.
  bool layered = false;

  [[nodiscard]] std::size_t size() const { return triangle.size(); }
};

/// A pinhole at the origin: x right, y down, z forward, with the axis through the picture's middle.
struct Camera {
  int width = 0;
  int height = 0;
  float focal = 1;  ///< In pixels.
};

/// A mesh's vertices in the camera's space: every x, then every y, then every z.
using Vertices = std::span<const float>;

struct Picture {
  std::span<std::uint8_t> pixels;  ///< Rows from the top, with no padding.
  int channels = 3;                ///< With 4, the last is straight alpha.
  std::array<float, 4> background{0, 0, 0, 1};
};

/// A plane of floats for each channel, blended over zero, and then one of alpha.
struct Planes {
  std::span<float> values;
};

}  // namespace embodiedhead::splat
