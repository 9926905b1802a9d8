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

enum class Format : std::uint8_t {
  rgb,
  rgba,    ///< With straight alpha.
  yuv420,  ///< BT.709 in limited range: a plane of Y, then U and V at half the size. Even sides
           ///< only.
};

constexpr std::size_t bytes_in(Format format, const Camera& camera) {
  const auto pixels = static_cast<std::size_t>(camera.width) * camera.height;
  if (format == Format::yuv420) return pixels * 3 / 2;
  return pixels * (format == Format::rgb ? 3 : 4);
}

/// How blended colours become bytes.
struct Finish {
  Format format = Format::rgb;
  std::array<float, 4> background{0, 0, 0, 1};
  /// RGB for each pixel, in place of the background. It is in the memory of the device that draws.
  const std::uint8_t* backdrop = nullptr;
};

struct Picture {
  std::span<std::uint8_t> pixels;  ///< Rows from the top, with no padding.
  Finish finish = {};
};

/// A plane of floats for each channel, blended over zero, and then one of alpha.
struct Planes {
  std::span<float> values;
};

}  // namespace embodiedhead::splat
