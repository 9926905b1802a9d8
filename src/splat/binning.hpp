#pragma once

#include <bit>

#include "splat/maths.hpp"

/// The GPU rasteriser's first half: which Gaussians each tile of each frame sees, front to back.
namespace embodiedhead::splat {

inline constexpr int kGridTile = 16;  ///< The side of the square of pixels that one block blends.

/// Frames of one set of Gaussians, in the device's memory.
struct Scene {
  const float* vertices;  ///< [frames, 3, vertex_count], in the camera's space
  const std::array<std::int32_t, 3>* triangles;
  const std::int32_t* triangle;  ///< [count]
  const float* centre;           ///< [3, count]
  const float* axes;             ///< [9, count]
  const float* colour;           ///< [count, channels]
  const float* opacity;          ///< [count]
  int frames;
  int vertex_count;
  int count;
  int channels;
  bool layered;
  Camera camera;

  [[nodiscard]] EMBODIEDHEAD_PORTABLE int columns() const {
    return (camera.width + kGridTile - 1) / kGridTile;
  }
  [[nodiscard]] EMBODIEDHEAD_PORTABLE int tiles() const {
    return columns() * ((camera.height + kGridTile - 1) / kGridTile);
  }
  [[nodiscard]] EMBODIEDHEAD_PORTABLE Vertices vertices_of(std::int64_t frame) const {
    return {vertices + 3 * frame * vertex_count, std::size_t{3} * vertex_count};
  }
  [[nodiscard]] EMBODIEDHEAD_PORTABLE Basis local(int i) const {
    const auto rows = [&](const float* first) {
      return Vec3{first[i], first[count + i], first[2 * count + i]};
    };
    return {rows(centre), rows(axes), rows(axes + 3 * count), rows(axes + 6 * count)};
  }
};

/// One Gaussian in one frame.
struct alignas(16) Projected {
  Splat splat;
  float peak;
  float depth;
  int gaussian;
};

struct Bins {
  const Projected* projected;   ///< [frames, count]
  const std::int32_t* entries;  ///< Indices of those, tile after tile.
  const std::int32_t* starts;   ///< [frames * tiles + 1]: each tile's first entry.
};

struct ProjectGaussian {
  Scene scene;
  Projected* projected;
  Cells* cells;
  std::int64_t* touched;

  EMBODIEDHEAD_PORTABLE void operator()(std::int64_t index) const {
    const auto i = static_cast<int>(index % scene.count);
    const Basis triangle =
        triangle_basis(scene.vertices_of(index / scene.count), scene.triangles[scene.triangle[i]]);
    const Basis gaussian = bind(triangle, scene.local(i));
    const Footprint f = project(gaussian, scene.camera);
    const float peak = peak_of(scene.opacity[i]);
    const Cells c = cells_of<kGridTile>(f, gaussian.origin.z, reach_of(peak), scene.camera);
    projected[index] = {splat_of(f), peak, gaussian.origin.z, i};
    cells[index] = c;
    touched[index] = larger(c.right - c.left, 0) * larger(c.bottom - c.top, 0);
  }
};

/// Writes an entry for each tile that a Gaussian touches, keyed by that tile and then by depth.
/// The sort's length is fixed, so unused room is keyed to a tile after the last.
struct ListEntries {
  Scene scene;
  const Projected* projected;
  const Cells* cells;
  const std::int64_t* ends;
  std::int64_t room;
  std::uint64_t* keys;
  std::int32_t* entries;
  std::int64_t* needed;

  EMBODIEDHEAD_PORTABLE void operator()(std::int64_t index) const {
    const std::int64_t all = std::int64_t{scene.frames} * scene.count;
    if (index == 0) *needed = ends[all - 1];
    if (index >= ends[all - 1] && index < room) write(index, scene.frames * scene.tiles(), 0, 0);
    if (index >= all) return;
    const Cells c = cells[index];
    const std::int64_t first_tile = index / scene.count * scene.tiles();
    std::int64_t place = index == 0 ? 0 : ends[index - 1];
    for (int y = c.top; y < c.bottom; ++y) {
      for (int x = c.left; x < c.right && place < room; ++x) {
        write(place++, first_tile + y * scene.columns() + x, projected[index].depth, index);
      }
    }
  }

  EMBODIEDHEAD_PORTABLE void write(std::int64_t place, std::uint64_t tile, float depth,
                                   std::int64_t index) const {
    keys[place] = tile << 32U | std::bit_cast<std::uint32_t>(depth);  // Positive floats sort so.
    entries[place] = static_cast<std::int32_t>(index);
  }
};

struct FindStart {
  const std::uint64_t* keys;
  std::int32_t room;
  std::int32_t* starts;

  EMBODIEDHEAD_PORTABLE void operator()(std::int64_t tile) const {
    std::int32_t low = 0;
    for (std::int32_t high = room; low < high;) {
      const std::int32_t middle = low + (high - low) / 2;
      if (keys[middle] < static_cast<std::uint64_t>(tile) << 32U) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    starts[tile] = low;
  }
};

/// Entries past `room` are left out. `needed`, on the device, gets the room that all would take.
template <typename Grid>
// NOLINTNEXTLINE(readability-non-const-parameter): a kernel writes `needed`.
Bins bin(const Grid& grid, const Scene& scene, std::int32_t room, std::int64_t* needed) {
  const std::int64_t all = std::int64_t{scene.frames} * scene.count;
  const unsigned tiles = scene.frames * scene.tiles();
  auto* projected = grid.template memory<Projected>(all);
  auto* cells = grid.template memory<Cells>(all);
  auto* ends = grid.template memory<std::int64_t>(all);
  auto* keys = grid.template memory<std::uint64_t>(room);
  auto* entries = grid.template memory<std::int32_t>(room);
  auto* starts = grid.template memory<std::int32_t>(tiles + 1);
  grid.each(all, ProjectGaussian{scene, projected, cells, ends});
  grid.running_sum(ends, all);
  grid.each(larger<std::int64_t>(all, room),
            ListEntries{scene, projected, cells, ends, room, keys, entries, needed});
  // The sort is stable, so layered Gaussians, and those of equal depth, keep their stored order.
  grid.sort(keys, entries, room, scene.layered ? 32 : 0, 32 + std::bit_width(tiles));
  grid.each(tiles + 1, FindStart{keys, room, starts});
  return {projected, entries, starts};
}

}  // namespace embodiedhead::splat
