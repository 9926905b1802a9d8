#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "splat/gaussians.hpp"
#include "splat/maths.hpp"

/// The rasteriser's vector loops. Each call picks the best instructions that the CPU has.
namespace embodiedhead::splat {

inline constexpr int kLanes = 16;
inline constexpr int kBlock = 4;       ///< One vector of pixels is a square of this side.
inline constexpr int kTileWidth = 64;  ///< A tile's colours and light fit in the first-level cache.
inline constexpr int kTileHeight = 32;

template <typename T>
using Lanes = std::array<T, kLanes>;

/// Sixteen Gaussians, as stored. Spare lanes are invisible.
struct alignas(64) Bundle {
  Lanes<std::int32_t> basis;  ///< Where the triangle's `Basis` starts, counted in floats.
  std::array<Lanes<float>, 12> local;
  Lanes<float> reach;
};

/// The same on the screen: each one's `Splat`, depth and `Cells`, which are blocks.
struct alignas(64) Splats {
  Lanes<float> x, y, a, b, c, depth;
  Lanes<std::int16_t> left, right, top, bottom;
};

/// For each Gaussian, its channels and then its peak.
using Paints = std::span<const float>;

void project_bundles(std::span<const Bundle> bundles, std::span<const Basis> triangles,
                     const Camera& camera, std::span<Splats> splats);

struct Tile {
  int left;  ///< In pixels.
  int top;
  std::span<const std::int32_t> gaussians;  ///< Front to back.
};

void draw_tile(const Tile& tile, std::span<const Splats> splats, Paints paints,
               const Camera& camera, const Picture& picture);
void draw_tile(const Tile& tile, std::span<const Splats> splats, Paints paints,
               const Camera& camera, const Planes& planes);

}  // namespace embodiedhead::splat
