#include "splat/rasteriser.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>

namespace embodiedhead::splat {
namespace {

constexpr int kBundlesPerJob = 512;
constexpr int kBasisFloats = sizeof(Basis) / sizeof(float);

int divide_up(std::size_t count, int by) { return static_cast<int>((count + by - 1) / by); }

}  // namespace

Rasteriser::Rasteriser(const Gaussians& gaussians, const Camera& camera)
    : camera_(camera),
      count_(static_cast<std::int32_t>(gaussians.size())),
      layered_(gaussians.layered),
      tiles_across_(divide_up(camera.width, kTileWidth)),
      triangles_(gaussians.triangles),
      bundles_(divide_up(gaussians.size(), kLanes)),
      bases_(triangles_.size()),
      splats_(bundles_.size()),
      order_(layered_ ? 0 : gaussians.size()),
      bins_(static_cast<std::size_t>(tiles_across_) * divide_up(camera.height, kTileHeight)) {
  paints_.reserve(gaussians.size() * (gaussians.colour.size() + 1));
  for (std::size_t i = 0; i < gaussians.size(); ++i) {
    Bundle& bundle = bundles_[i / kLanes];
    const std::size_t lane = i % kLanes;
    bundle.basis[lane] = gaussians.triangle[i] * kBasisFloats;
    for (int k = 0; k < 3; ++k) bundle.local[k][lane] = gaussians.centre[k][i];
    for (int k = 0; k < 9; ++k) bundle.local[3 + k][lane] = gaussians.axes[k][i];
    for (const auto& channel : gaussians.colour) paints_.push_back(channel[i]);
    paints_.push_back(peak_of(gaussians.opacity[i]));
    bundle.reach[lane] = reach_of(paints_.back());
  }
  // Room for an even share several times over, so that a moving head does not grow them.
  for (auto& bin : bins_) bin.reserve(8 * gaussians.size() / bins_.size());
}

void Rasteriser::bin(std::int32_t gaussian) {
  constexpr unsigned kAcross = kTileWidth / kBlock;
  constexpr unsigned kDown = kTileHeight / kBlock;
  const Splats& s = splats_[gaussian / kLanes];
  const int i = gaussian % kLanes;
  if (s.left[i] >= s.right[i] || s.top[i] >= s.bottom[i]) return;
  for (unsigned y = s.top[i] / kDown; y <= (s.bottom[i] - 1) / kDown; ++y) {
    for (unsigned x = s.left[i] / kAcross; x <= (s.right[i] - 1) / kAcross; ++x) {
      bins_[y * tiles_across_ + x].push_back(gaussian);
    }
  }
}

void Rasteriser::bin_by_depth() {
  // Positive floats sort as their bits do, and the index below them breaks ties.
  for (std::size_t i = 0; i < order_.size(); ++i) {
    const auto depth = std::bit_cast<std::uint32_t>(splats_[i / kLanes].depth[i % kLanes]);
    order_[i] = std::uint64_t{depth} << 32U | i;
  }
  hwy::VQSort(order_.data(), order_.size(), hwy::SortAscending());
  for (const std::uint64_t key : order_) bin(static_cast<std::int32_t>(key));
}

void Rasteriser::place(Vertices vertices, Workers& workers) {
  for (std::size_t i = 0; i < triangles_.size(); ++i) {
    bases_[i] = triangle_basis(vertices, triangles_[i]);
  }
  workers.for_each(divide_up(bundles_.size(), kBundlesPerJob), [&](std::size_t job) {
    const std::size_t first = job * kBundlesPerJob;
    const std::size_t count = std::min<std::size_t>(kBundlesPerJob, bundles_.size() - first);
    project_bundles(std::span(bundles_).subspan(first, count), bases_, camera_,
                    std::span(splats_).subspan(first, count));
  });

  for (auto& bin : bins_) bin.clear();
  if (layered_) {
    for (std::int32_t i = 0; i < count_; ++i) bin(i);
  } else {
    bin_by_depth();
  }
}

Tile Rasteriser::tile(int index) const {
  return {index % tiles_across_ * kTileWidth, index / tiles_across_ * kTileHeight, bins_[index]};
}

void Rasteriser::draw(Vertices vertices, const Picture& picture, Workers& workers) {
  place(vertices, workers);
  workers.for_each(static_cast<int>(bins_.size()),
                   [&](int index) { draw_tile(tile(index), splats_, paints_, camera_, picture); });
}

void Rasteriser::draw(Vertices vertices, const Planes& planes, Workers& workers) {
  place(vertices, workers);
  workers.for_each(static_cast<int>(bins_.size()),
                   [&](int index) { draw_tile(tile(index), splats_, paints_, camera_, planes); });
}

void Rasteriser::backward(Vertices vertices, const PlaneGradients& drawn,
                          const Gradients& gradients, Workers& workers) {
  place(vertices, workers);
  // Each tile has sums of its own, added up in order, so the threads change nothing in the result.
  std::vector<std::vector<Sums>> by_tile(bins_.size());
  for (std::size_t i = 0; i < bins_.size(); ++i) by_tile[i].resize(bins_[i].size());
  workers.for_each(static_cast<int>(bins_.size()), [&](int index) {
    sum_over_tile(tile(index), splats_, paints_, camera_, drawn, by_tile[index]);
  });
  std::vector<Lanes<Sums>> sums(bundles_.size());
  for (std::size_t i = 0; i < bins_.size(); ++i) {
    for (std::size_t entry = 0; entry < bins_[i].size(); ++entry) {
      Sums& total = sums[bins_[i][entry] / kLanes][bins_[i][entry] % kLanes];
      std::ranges::transform(total, by_tile[i][entry], total.begin(), std::plus());
    }
  }

  std::vector<Basis> d_bases(bases_.size());
  Lanes<BoundGradient> bound;
  for (std::int32_t i = 0; i < count_; ++i) {
    const Bundle& bundle = bundles_[i / kLanes];
    if (i % kLanes == 0) bundle_backward(bundle, bases_, camera_, sums[i / kLanes], bound);
    const auto& [d_local, d] = bound[i % kLanes];
    gradients.add_gaussian(i, d_local, sums[i / kLanes][i % kLanes], std::exp2(paints_[4 * i + 3]));
    Basis& total = d_bases[bundle.basis[i % kLanes] / kBasisFloats];
    total = {total.origin + d.origin, total.u + d.u, total.v + d.v, total.w + d.w};
  }
  for (std::size_t i = 0; i < bases_.size(); ++i)
    gradients.add_triangle(triangles_[i], bases_[i], d_bases[i]);
}

}  // namespace embodiedhead::splat
