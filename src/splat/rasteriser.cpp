#include "splat/rasteriser.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <bit>

namespace embodiedhead::splat {
namespace {

constexpr int kBundlesPerJob = 512;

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
    bundle.basis[lane] = gaussians.triangle[i] * static_cast<int>(sizeof(Basis) / sizeof(float));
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

template <typename Target>
void Rasteriser::draw_into(Vertices vertices, const Target& target, Workers& workers) {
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
  workers.for_each(static_cast<int>(bins_.size()), [&](int index) {
    const Tile tile{index % tiles_across_ * kTileWidth, index / tiles_across_ * kTileHeight,
                    bins_[index]};
    draw_tile(tile, splats_, paints_, camera_, target);
  });
}

void Rasteriser::draw(Vertices vertices, const Picture& picture, Workers& workers) {
  draw_into(vertices, picture, workers);
}

void Rasteriser::draw(Vertices vertices, const Planes& planes, Workers& workers) {
  draw_into(vertices, planes, workers);
}

}  // namespace embodiedhead::splat
