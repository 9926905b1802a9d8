#include "splat/gradient_kernels.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "splat/gradient_kernels.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#include "splat/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace embodiedhead::splat::HWY_NAMESPACE {
namespace {

/// The four of `d_pixel`, then `behind`, then the light.
using Pixels = Blocks<5>;

void start_pixels(const Tile& tile, const Camera& camera, const PlaneGradients& drawn,
                  Pixels& pixels) {
  const std::size_t area = drawn.planes.size() / 4;
  pixels = {};
  for (int y = 0; y < std::min(kTileHeight, camera.height - tile.top); ++y) {
    for (int x = 0; x < std::min(kTileWidth, camera.width - tile.left); ++x) {
      auto& block = pixels[y / kBlock * kBlocksAcross + x / kBlock];
      const int lane = y % kBlock * kBlock + x % kBlock;
      for (std::size_t k = 0; k < 4; ++k) {
        const std::size_t place = k * area + (tile.top + y) * camera.width + tile.left + x;
        block[k][lane] = drawn.d_planes[place];
        block[4][lane] += drawn.d_planes[place] * drawn.planes[place];
      }
      block[5][lane] = 1;
    }
  }
}

HWY_INLINE Sums sum_one(const Splats& s, int i, const float* paint, const Tile& tile,
                        Pixels& pixels) {
  const Floats d;
  const Splat splat{s.x[i], s.y[i], s.a[i], s.b[i], s.c[i]};
  const Vec3 colour{paint[0], paint[1], paint[2]};
  const float peak = paint[3];
  const auto [left, right, top, bottom] = blocks_within(tile, s, i);
  alignas(64) std::array<Lanes<float>, kSums> totals{};
  for (int row = top; row < bottom; ++row) {
    for (int column = left; column < right; ++column) {
      const float x = static_cast<float>(tile.left + column * kBlock) - splat.x;
      const float y = static_cast<float>(tile.top + row * kBlock) - splat.y;
      alignas(64) Lanes<float> alpha;
      for (int n = 0; n < kLanes; ++n)
        alpha[n] = peak + power_at(splat, x + kColumn[n], y + kRow[n]);
      for (std::size_t n = 0; n < kLanes; n += hn::Lanes(d))
        hn::Store(alpha_of(hn::Load(d, &alpha[n])), d, &alpha[n]);
      auto& block = pixels[row * kBlocksAcross + column];
#pragma GCC unroll 1  // Unrolled, it would not be vectorised.
      for (int n = 0; n < kLanes; ++n) {
        const Sums terms =
            pass_gaussian({block[0][n], block[1][n], block[2][n], block[3][n]}, block[5][n],
                          block[4][n], colour, alpha[n], x + kColumn[n], y + kRow[n]);
        for (int k = 0; k < kSums; ++k) totals[k][n] += terms[k];
      }
    }
  }
  Sums sums;
  for (int k = 0; k < kSums; ++k) {
    Vector total = hn::Zero(d);
    for (std::size_t n = 0; n < kLanes; n += hn::Lanes(d))
      total = hn::Add(total, hn::Load(d, &totals[k][n]));
    sums[k] = hn::ReduceSum(d, total);
  }
  return sums;
}

void sum_tile(const Tile& tile, std::span<const Splats> splats, Paints paints, const Camera& camera,
              const PlaneGradients& drawn, std::span<Sums> sums) {
  Pixels pixels;
  start_pixels(tile, camera, drawn, pixels);
  for (std::size_t entry = 0; entry < sums.size(); ++entry) {
    const int index = tile.gaussians[entry];
    sums[entry] = sum_one(splats[index / kLanes], index % kLanes, &paints[4 * index], tile, pixels);
  }
}

HWY_FLATTEN void spread_bundle(const Bundle& bundle, std::span<const Basis> triangles,
                               Camera camera, const Lanes<Sums>& sums,
                               Lanes<BoundGradient>& gradients) {
  // The loop vectorises only if each quantity has an array of its own.
  const auto triangle = gather_triangles(bundle, triangles);
  std::array<Lanes<float>, kSums> in;
  for (int i = 0; i < kLanes * kSums; ++i) in[i % kSums][i / kSums] = sums[i / kSums][i % kSums];
  std::array<Lanes<float>, 24> out;
  for (int i = 0; i < kLanes; ++i) {
    const Sums own{in[0][i], in[1][i], in[2][i], in[3][i], in[4][i], in[5][i]};
    const BoundGradient d =
        gaussian_backward(lane_of(triangle, i), lane_of(bundle.local, i), camera, own);
    int next = 0;
    const auto put = [&](const auto&... vectors) {
      ((out[next++][i] = vectors.x, out[next++][i] = vectors.y, out[next++][i] = vectors.z), ...);
    };
    put(d.d_local.origin, d.d_local.u, d.d_local.v, d.d_local.w, d.d_triangle.origin,
        d.d_triangle.u, d.d_triangle.v, d.d_triangle.w);
  }
  for (int i = 0; i < kLanes; ++i) {
    std::array<float, 24> values;
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = out[k][i];
    gradients[i] = std::bit_cast<BoundGradient>(values);
  }
}

}  // namespace
}  // namespace embodiedhead::splat::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace embodiedhead::splat {

HWY_EXPORT(sum_tile);
HWY_EXPORT(spread_bundle);

void sum_over_tile(const Tile& tile, std::span<const Splats> splats, Paints paints,
                   const Camera& camera, const PlaneGradients& drawn, std::span<Sums> sums) {
  HWY_DYNAMIC_DISPATCH(sum_tile)(tile, splats, paints, camera, drawn, sums);
}

void bundle_backward(const Bundle& bundle, std::span<const Basis> triangles, const Camera& camera,
                     const Lanes<Sums>& sums, Lanes<BoundGradient>& gradients) {
  HWY_DYNAMIC_DISPATCH(spread_bundle)(bundle, triangles, camera, sums, gradients);
}

}  // namespace embodiedhead::splat
#endif
