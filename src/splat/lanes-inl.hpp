// What the forward and backward loops share. Highway includes it once for each instruction set.
#if defined(EMBODIEDHEAD_SPLAT_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef EMBODIEDHEAD_SPLAT_LANES
#undef EMBODIEDHEAD_SPLAT_LANES
#else
#define EMBODIEDHEAD_SPLAT_LANES
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "splat/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace embodiedhead::splat::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, kLanes>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

inline constexpr int kBlocksAcross = kTileWidth / kBlock;
inline constexpr int kBlocksDown = kTileHeight / kBlock;

/// Each channel, and then the light that still gets through.
template <std::size_t Channels>
struct alignas(64) Block : std::array<Lanes<float>, Channels + 1> {};
template <std::size_t Channels>
using Blocks = std::array<Block<Channels>, std::size_t{kBlocksAcross} * kBlocksDown>;

alignas(64) inline constexpr Lanes<float> kColumn{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
alignas(64) inline constexpr Lanes<float> kRow{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3};

HWY_INLINE Basis lane_of(const std::array<Lanes<float>, 12>& v, int i) {
  return {{v[0][i], v[1][i], v[2][i]},
          {v[3][i], v[4][i], v[5][i]},
          {v[6][i], v[7][i], v[8][i]},
          {v[9][i], v[10][i], v[11][i]}};
}

HWY_INLINE std::array<Lanes<float>, 12> gather_triangles(const Bundle& bundle,
                                                         std::span<const Basis> triangles) {
  const Floats d;
  const float* bases = &triangles.front().origin.x;
  std::array<Lanes<float>, 12> gathered;
  for (std::size_t i = 0; i < kLanes; i += hn::Lanes(d)) {
    const auto index = hn::Load(Ints(), &bundle.basis[i]);
    for (std::size_t k = 0; k < gathered.size(); ++k) {
      hn::StoreU(hn::GatherIndex(d, bases + k, index), d, &gathered[k][i]);
    }
  }
  return gathered;
}

HWY_INLINE Cells blocks_within(const Tile& tile, const Splats& s, int i) {
  return {std::max(s.left[i] - tile.left / kBlock, 0),
          std::min(s.right[i] - tile.left / kBlock, kBlocksAcross),
          std::max(s.top[i] - tile.top / kBlock, 0),
          std::min(s.bottom[i] - tile.top / kBlock, kBlocksDown)};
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
  return hn::IfThenElseZero(hn::Ge(power, hn::Set(d, kLog2Faintest)),
                            hn::Min(alpha, hn::Set(d, kDensest)));
}

}  // namespace embodiedhead::splat::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
