#include "splat/kernels.hpp"

#include <cstring>
#include <memory>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "splat/kernels.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace embodiedhead::splat::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, kLanes>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

constexpr int kBlocksAcross = kTileWidth / kBlock;
constexpr int kBlocksDown = kTileHeight / kBlock;

/// Each channel, and then the light that still gets through.
template <std::size_t Channels>
struct alignas(64) Block : std::array<Lanes<float>, Channels + 1> {};
template <std::size_t Channels>
using Blocks = std::array<Block<Channels>, std::size_t{kBlocksAcross} * kBlocksDown>;

alignas(64) constexpr Lanes<float> kColumn{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
alignas(64) constexpr Lanes<float> kRow{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};

HWY_INLINE Basis lane_of(const std::array<Lanes<float>, 12>& v, int i) {
  return {{v[0][i], v[1][i], v[2][i]},
          {v[3][i], v[4][i], v[5][i]},
          {v[6][i], v[7][i], v[8][i]},
          {v[9][i], v[10][i], v[11][i]}};
}

/// The whole number at or below `block`, held within [0, limit]. NaN gives 0.
HWY_INLINE std::int16_t clamped(float block, float limit) {
  return static_cast<std::int16_t>(static_cast<int>(std::min(std::max(0.0F, block), limit)));
}

void project_all(std::span<const Bundle> bundles, std::span<const Basis> triangles, Camera camera,
                 std::span<Splats> all) {
  const Floats d;
  const float columns = std::ceil(static_cast<float>(camera.width) / kBlock);
  const float rows = std::ceil(static_cast<float>(camera.height) / kBlock);
  const float* bases = &triangles.front().origin.x;
  for (std::size_t n = 0; n < bundles.size(); ++n) {
    const Bundle& bundle = bundles[n];
    alignas(64) std::array<Lanes<float>, 12> triangle;
    for (std::size_t i = 0; i < kLanes; i += hn::Lanes(d)) {
      const auto index = hn::Load(Ints(), &bundle.basis[i]);
      for (std::size_t k = 0; k < triangle.size(); ++k) {
        hn::Store(hn::GatherIndex(d, bases + k, index), d, &triangle[k][i]);
      }
    }
    Splats s;  // Local, so the compiler knows that it overlaps nothing and vectorises the loop.
    for (int i = 0; i < kLanes; ++i) {
      const Basis gaussian = bind(lane_of(triangle, i), lane_of(bundle.local, i));
      const Footprint f = project(gaussian, camera);
      const float scale = std::numbers::log2e_v<float> / (f.xx * f.yy - f.xy * f.xy);
      s.x[i] = f.x;
      s.y[i] = f.y;
      s.a[i] = -0.5F * f.yy * scale;
      s.b[i] = f.xy * scale;
      s.c[i] = -0.5F * f.xx * scale;
      s.depth[i] = gaussian.origin.z;
      const float reach = gaussian.origin.z > kNearest ? bundle.reach[i] : -1e9F;
      const float half_width = reach * std::sqrt(f.xx);
      const float half_height = reach * std::sqrt(f.yy);
      s.left[i] = clamped((f.x - half_width + 1) / kBlock, columns);
      s.right[i] = clamped((f.x + half_width) / kBlock + 1, columns);
      s.top[i] = clamped((f.y - half_height + 1) / kBlock, rows);
      s.bottom[i] = clamped((f.y + half_height) / kBlock + 1, rows);
    }
    all[n] = s;
  }
}

/// 2 ^ power to one part in 10,000, or 0 where that is too faint to draw.
HWY_INLINE Vector alpha_of(Vector power) {
  const Floats d;
  const Vector whole = hn::Floor(power);
  const Vector part = hn::Sub(power, whole);
  Vector curve = hn::MulAdd(part, hn::Set(d, 0.07802452F), hn::Set(d, 0.22606716F));
  curve = hn::MulAdd(part, curve, hn::Set(d, 0.69583356F));
  curve = hn::MulAdd(part, curve, hn::Set(d, 0.99992522F));
  const auto exponent = hn::ShiftLeft<23>(hn::ConvertInRangeTo(Ints(), whole));
  const Vector alpha = hn::BitCast(d, hn::Add(hn::BitCast(Ints(), curve), exponent));
  constexpr float kLog2Faintest = -7.99435F;
  return hn::IfThenElseZero(hn::Ge(power, hn::Set(d, kLog2Faintest)),
                            hn::Min(alpha, hn::Set(d, kDensest)));
}

template <std::size_t Channels>
HWY_INLINE void blend_splat(const Splats& s, int i, std::array<float, Channels + 1> paint,
                            const Tile& tile, Blocks<Channels>& blocks) {
  const Floats d;
  const int left = std::max(s.left[i] - tile.left / kBlock, 0);
  const int right = std::min(s.right[i] - tile.left / kBlock, kBlocksAcross);
  const int top = std::max(s.top[i] - tile.top / kBlock, 0);
  const int bottom = std::min(s.bottom[i] - tile.top / kBlock, kBlocksDown);
  const Vector x = hn::Set(d, static_cast<float>(tile.left + left * kBlock) - s.x[i]);
  const Vector y = hn::Set(d, static_cast<float>(tile.top + top * kBlock) - s.y[i]);
  const Vector a = hn::Set(d, s.a[i]);
  const Vector b = hn::Set(d, s.b[i]);
  const Vector c = hn::Set(d, s.c[i]);
  const Vector peak = hn::Set(d, paint.back());
  const Vector stride = hn::Set(d, kBlock);

  for (std::size_t lane = 0; lane < kLanes; lane += hn::Lanes(d)) {
    Vector dy = hn::Add(y, hn::Load(d, &kRow[lane]));
    for (int row = top; row < bottom; ++row, dy = hn::Add(dy, stride)) {
      const Vector slope = hn::Mul(b, dy);
      const Vector level = hn::MulAdd(hn::Mul(c, dy), dy, peak);
      Vector dx = hn::Add(x, hn::Load(d, &kColumn[lane]));
      for (int column = left; column < right; ++column, dx = hn::Add(dx, stride)) {
        auto& block = blocks[row * kBlocksAcross + column];
        const Vector light = hn::Load(d, &block.back()[lane]);
        const Vector weight =
            hn::Mul(light, alpha_of(hn::MulAdd(hn::MulAdd(a, dx, slope), dx, level)));
        for (std::size_t k = 0; k < Channels; ++k) {
          float* sum = &block[k][lane];
          hn::Store(hn::MulAdd(weight, hn::Set(d, paint[k]), hn::Load(d, sum)), d, sum);
        }
        // Light that sank into the denormal numbers would slow every later blend.
        hn::Store(hn::Max(hn::Sub(light, weight), hn::Set(d, 1e-12F)), d, &block.back()[lane]);
      }
    }
  }
}

/// Lays a block over the background, as sixteen pixels of `channels` bytes.
HWY_INLINE void finish_block(const Block<3>& block, const Picture& picture, std::uint8_t* bytes) {
  const Floats d;
  const hn::Rebind<std::uint8_t, Floats> narrow;
  const Vector one = hn::Set(d, 1);
  for (std::size_t lane = 0; lane < kLanes; lane += hn::Lanes(d)) {
    const Vector light = hn::Load(d, &block[3][lane]);
    const Vector behind = hn::Mul(light, hn::Set(d, picture.background[3]));
    const Vector alpha = hn::Add(hn::Sub(one, light), behind);
    const Vector gain = hn::Div(hn::Set(d, 255), hn::Max(alpha, hn::Set(d, 1e-6F)));
    const Vector red =
        hn::MulAdd(behind, hn::Set(d, picture.background[0]), hn::Load(d, &block[0][lane]));
    const Vector green =
        hn::MulAdd(behind, hn::Set(d, picture.background[1]), hn::Load(d, &block[1][lane]));
    const Vector blue =
        hn::MulAdd(behind, hn::Set(d, picture.background[2]), hn::Load(d, &block[2][lane]));
    const auto r = hn::DemoteTo(narrow, hn::NearestInt(hn::Mul(red, gain)));
    const auto g = hn::DemoteTo(narrow, hn::NearestInt(hn::Mul(green, gain)));
    const auto b = hn::DemoteTo(narrow, hn::NearestInt(hn::Mul(blue, gain)));
    if (picture.channels == 3) {
      hn::StoreInterleaved3(r, g, b, narrow, bytes + 3 * lane);
    } else {
      const auto a = hn::DemoteTo(narrow, hn::NearestInt(hn::Mul(alpha, hn::Set(d, 255))));
      hn::StoreInterleaved4(r, g, b, a, narrow, bytes + 4 * lane);
    }
  }
}

void write_tile(const Blocks<3>& blocks, const Tile& tile, const Camera& camera,
                const Picture& picture) {
  const auto channels = static_cast<std::size_t>(picture.channels);
  const int height = std::min(kTileHeight, camera.height - tile.top);
  const int width = std::min(kTileWidth, camera.width - tile.left);
  // Each block's rows are copied 16 bytes at a time, and the next block overwrites the excess.
  constexpr std::size_t kCopied = 16;
  std::array<std::array<std::uint8_t, std::size_t{4} * kTileWidth>, kBlock> rows;
  std::array<std::uint8_t, std::size_t{4} * kLanes> bytes{};
  for (int y = 0; y < height; y += kBlock) {
    for (int x = 0; x < width; x += kBlock) {
      finish_block(blocks[y / kBlock * kBlocksAcross + x / kBlock], picture, bytes.data());
      for (std::size_t row = 0; row < kBlock; ++row) {
        std::memcpy(&rows[row][x * channels], &bytes[row * kBlock * channels], kCopied);
      }
    }
    for (int row = 0; row < std::min(kBlock, height - y); ++row) {
      const std::size_t first = (tile.top + y + row) * camera.width + tile.left;
      std::memcpy(&picture.pixels[first * channels], rows[row].data(), width * channels);
    }
  }
}

template <std::size_t Channels>
HWY_INLINE void blend_tile(const Tile& tile, std::span<const Splats> splats, Paints paints,
                           Blocks<Channels>& blocks) {
  Block<Channels> clear{};
  clear.back().fill(1);
  blocks.fill(clear);
  for (const std::size_t index : tile.gaussians) {
    std::array<float, Channels + 1> paint;
    std::memcpy(paint.data(), &paints[index * paint.size()], sizeof(paint));
    blend_splat<Channels>(splats[index / kLanes], static_cast<int>(index % kLanes), paint, tile,
                          blocks);
  }
}

void draw_picture(const Tile& tile, std::span<const Splats> splats, Paints paints,
                  const Camera& camera, const Picture& picture) {
  Blocks<3> blocks;
  blend_tile<3>(tile, splats, paints, blocks);
  write_tile(blocks, tile, camera, picture);
}

template <std::size_t Channels>
void fill_planes(const Tile& tile, std::span<const Splats> splats, Paints paints,
                 const Camera& camera, const Planes& planes) {
  const auto blocks = std::make_unique_for_overwrite<Blocks<Channels>>();  // Too large for a stack.
  blend_tile<Channels>(tile, splats, paints, *blocks);
  for (std::size_t k = 0; k <= Channels; ++k) {
    for (int y = 0; y < std::min(kTileHeight, camera.height - tile.top); ++y) {
      float* row = &planes.values[(k * camera.height + tile.top + y) * camera.width + tile.left];
      for (int x = 0; x < std::min(kTileWidth, camera.width - tile.left); ++x) {
        const float value =
            (*blocks)[y / kBlock * kBlocksAcross + x / kBlock][k][y % kBlock * kBlock + x % kBlock];
        row[x] = k < Channels ? value : 1 - value;
      }
    }
  }
}

void draw_planes(const Tile& tile, std::span<const Splats> splats, Paints paints,
                 const Camera& camera, const Planes& planes) {
  const bool features = planes.values.size() / camera.width / camera.height > kFeatures;
  (features ? fill_planes<kFeatures> : fill_planes<3>)(tile, splats, paints, camera, planes);
}

}  // namespace
}  // namespace embodiedhead::splat::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace embodiedhead::splat {

HWY_EXPORT(project_all);
HWY_EXPORT(draw_picture);
HWY_EXPORT(draw_planes);

void project_bundles(std::span<const Bundle> bundles, std::span<const Basis> triangles,
                     const Camera& camera, std::span<Splats> splats) {
  HWY_DYNAMIC_DISPATCH(project_all)(bundles, triangles, camera, splats);
}

void draw_tile(const Tile& tile, std::span<const Splats> splats, Paints paints,
               const Camera& camera, const Picture& picture) {
  HWY_DYNAMIC_DISPATCH(draw_picture)(tile, splats, paints, camera, picture);
}

void draw_tile(const Tile& tile, std::span<const Splats> splats, Paints paints,
               const Camera& camera, const Planes& planes) {
  HWY_DYNAMIC_DISPATCH(draw_planes)(tile, splats, paints, camera, planes);
}

}  // namespace embodiedhead::splat
#endif
