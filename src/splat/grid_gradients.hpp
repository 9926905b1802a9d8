#pragma once

#include "splat/blending.hpp"
#include "splat/gradient_maths.hpp"

/// The GPU rasteriser backward, for three channels.
namespace embodiedhead::splat {

struct SumOverTile {
  static constexpr int kThreads = kTileThreads;
  using Shared = Run<3>;

  struct Pixel {
    TilePixel place;
    Rgba d_pixel;
    float light;
    float behind;
  };

  Scene scene;
  Bins bins;
  const float* planes;
  const float* d_planes;
  Sums* sums;  ///< [frames, count]

  template <typename Block>
  EMBODIEDHEAD_PORTABLE void operator()(const Block& block, Shared& run) const {
    typename Block::template Own<Pixel> pixels;
    block.each(
        [&](int thread) { pixels[thread] = start(TilePixel::of(scene, block.index, thread)); });
    const int end = bins.starts[block.index + 1];
    const std::int64_t frame = block.index / scene.tiles();
    for (int first = bins.starts[block.index]; first < end; first += kThreads) {
      const int length = smaller(end - first, kThreads);
      block.each([&](int thread) {
        if (thread < length) run.fetch(scene, bins, first + thread, thread);
      });
      const auto pass = [&](int thread) {
        for (int i = 0; i < length; ++i)
          pass_one(block, pixels[thread], run, i, sums + frame * scene.count);
        return pixels[thread].light < kOpaque;
      };
      if (block.all(pass)) break;
    }
  }

  [[nodiscard]] EMBODIEDHEAD_PORTABLE Pixel start(const TilePixel& place) const {
    if (!place.inside) return {place, {}, 0, 0};
    const auto at = [&](const float* all) {
      const float* p = all + place.first;
      return Rgba{p[0], p[place.area], p[2 * place.area], p[3 * place.area]};
    };
    return {place, at(d_planes), 1, dot(at(d_planes), at(planes))};
  }

  template <typename Block>
  EMBODIEDHEAD_PORTABLE static void pass_one(const Block& block, Pixel& pixel, const Shared& run,
                                             int i, Sums* totals) {
    const Projected& p = run.projected[i];
    const float alpha = pixel.light < kOpaque ? 0 : pixel.place.alpha(p);
    if (!block.any_in_warp(alpha > 0)) return;
    const Sums terms = pass_gaussian(pixel.d_pixel, pixel.light, pixel.behind,
                                     {run.colour[i][0], run.colour[i][1], run.colour[i][2]}, alpha,
                                     static_cast<float>(pixel.place.x) - p.splat.x,
                                     static_cast<float>(pixel.place.y) - p.splat.y);
    for (int k = 0; k < kSums; ++k) block.add_from_warp(totals[p.gaussian][k], terms[k]);
  }
};

struct SpreadSums {
  Scene scene;
  const Sums* sums;
  Gradients gradients;

  EMBODIEDHEAD_PORTABLE void operator()(std::int64_t index) const {
    const auto i = static_cast<int>(index % scene.count);
    const std::int64_t frame = index / scene.count;
    const auto& corners = scene.triangles[scene.triangle[i]];
    const Basis triangle = triangle_basis(scene.vertices_of(frame), corners);
    const BoundGradient d = gaussian_backward(triangle, scene.local(i), scene.camera, sums[index]);
    Gradients own = gradients;
    own.vertices += 3 * frame * scene.vertex_count;
    own.add_gaussian(i, d.d_local, sums[index], scene.opacity[i]);
    own.add_triangle(corners, triangle, d.d_triangle);
  }
};

/// `sums` and `gradients` begin as zeros, and `room` is what the planes were drawn with.
struct DrawFramesBackward {
  Scene scene;
  std::int32_t room;
  const float* planes;
  const float* d_planes;
  Sums* sums;
  Gradients gradients;

  template <typename Grid>
  void run(const Grid& grid) const {
    const Bins bins = bin(grid, scene, room, grid.template memory<std::int64_t>(1));
    grid.blocks(scene.frames * scene.tiles(), SumOverTile{scene, bins, planes, d_planes, sums});
    grid.each(std::int64_t{scene.frames} * scene.count, SpreadSums{scene, sums, gradients});
  }
};

}  // namespace embodiedhead::splat
