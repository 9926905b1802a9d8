#pragma once

#include "splat/binning.hpp"

/// The GPU rasteriser's second half: a block for each tile, and a thread for each pixel.
namespace embodiedhead::splat {

inline constexpr int kTileThreads = kGridTile * kGridTile;

/// A thread's pixel. Each warp gets 8 by 4 of them, a shape that more Gaussians miss than a strip.
struct TilePixel {
  int x, y;
  bool inside;
  std::int64_t area;   ///< Of a plane.
  std::int64_t first;  ///< Its place in the first of its frame's planes.

  EMBODIEDHEAD_PORTABLE static TilePixel of(const Scene& scene, std::int64_t block, int thread) {
    const auto tile = static_cast<int>(block) % scene.tiles();
    const auto frame = static_cast<int>(block) / scene.tiles();
    const int x = tile % scene.columns() * kGridTile + thread / 32 % 2 * 8 + thread % 8;
    const int y = tile / scene.columns() * kGridTile + thread / 64 * 4 + thread / 8 % 4;
    const std::int64_t area = std::int64_t{scene.camera.width} * scene.camera.height;
    return {x, y, x < scene.camera.width && y < scene.camera.height, area,
            frame * (scene.channels + 1) * area + y * scene.camera.width + x};
  }

  /// Zero where it is too faint to draw.
  [[nodiscard]] EMBODIEDHEAD_PORTABLE float alpha(const Projected& p) const {
    const float power = p.peak + power_at(p.splat, static_cast<float>(x) - p.splat.x,
                                          static_cast<float>(y) - p.splat.y);
    return power >= kLog2Faintest ? smaller(std::exp2(power), kDensest) : 0;
  }
};

/// A run of a tile's Gaussians in shared memory, of which each thread fetches one.
template <int Channels>
struct Run {
  std::array<Projected, kTileThreads> projected;
  std::array<std::array<float, Channels>, kTileThreads> colour;

  EMBODIEDHEAD_PORTABLE void fetch(const Scene& scene, const Bins& bins, int entry, int place) {
    projected[place] = bins.projected[bins.entries[entry]];
    const float* stored = scene.colour + std::int64_t{projected[place].gaussian} * Channels;
    for (int k = 0; k < Channels; ++k) colour[place][k] = stored[k];
  }
};

template <int Channels>
struct BlendTile {
  static constexpr int kThreads = kTileThreads;
  using Shared = Run<Channels>;

  struct Sum {
    TilePixel pixel;
    float light;  ///< That still gets through.
    std::array<float, Channels> colour;

    /// Returns whether the pixel is finished.
    EMBODIEDHEAD_PORTABLE bool add(const Shared& run, int length) {
      for (int i = 0; i < length && light >= kOpaque; ++i) {
        const float weight = light * pixel.alpha(run.projected[i]);
        if (weight == 0) continue;
        for (int k = 0; k < Channels; ++k) colour[k] += weight * run.colour[i][k];
        light -= weight;
      }
      return light < kOpaque;
    }
  };

  Scene scene;
  Bins bins;
  float* planes;

  template <typename Block>
  EMBODIEDHEAD_PORTABLE void operator()(const Block& block, Shared& run) const {
    typename Block::template Own<Sum> sums;
    block.each([&](int thread) {
      const auto pixel = TilePixel::of(scene, block.index, thread);
      sums[thread] = {pixel, pixel.inside ? 1.0F : 0.0F, {}};
    });
    const int end = bins.starts[block.index + 1];
    for (int first = bins.starts[block.index]; first < end; first += kThreads) {
      const int length = smaller(end - first, kThreads);
      block.each([&](int thread) {
        if (thread < length) run.fetch(scene, bins, first + thread, thread);
      });
      if (block.all([&](int thread) { return sums[thread].add(run, length); })) break;
    }
    block.each([&](int thread) {
      const auto& [pixel, light, colour] = sums[thread];
      if (!pixel.inside) return;
      for (int k = 0; k < Channels; ++k) planes[pixel.first + k * pixel.area] = colour[k];
      planes[pixel.first + Channels * pixel.area] = 1 - light;
    });
  }
};

/// The whole rasteriser. If `needed` comes out above `room`, the planes lack some Gaussians.
struct DrawFrames {
  Scene scene;
  std::int32_t room;
  std::int64_t* needed;
  float* planes;  ///< [frames, channels + 1, height, width]

  template <typename Grid>
  void run(const Grid& grid) const {
    const Bins bins = bin(grid, scene, room, needed);
    if (scene.channels == 3) {
      grid.blocks(scene.frames * scene.tiles(), BlendTile<3>{scene, bins, planes});
    } else {
      grid.blocks(scene.frames * scene.tiles(), BlendTile<kFeatures>{scene, bins, planes});
    }
  }
};

}  // namespace embodiedhead::splat
