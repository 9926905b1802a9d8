#pragma once

#include <array>
#include <cstdint>

#include "base/grid.hpp"

/// The arithmetic of finishing one pixel, on the CPU and the GPU.
namespace embodiedhead::splat {

struct Rgba {
  float r, g, b, a;
};

/// `drawn`, whose colours are multiplied by its alpha, over a background. Alpha comes out straight.
EMBODIEDHEAD_PORTABLE Rgba over(Rgba drawn, const std::array<float, 4>& background) {
  const float behind = (1 - drawn.a) * background[3];
  const float alpha = drawn.a + behind;
  const float gain = 1 / larger(alpha, 1e-6F);
  const auto level = [](float value) { return smaller(larger(0.0F, value), 1.0F); };
  return {level((drawn.r + behind * background[0]) * gain),
          level((drawn.g + behind * background[1]) * gain),
          level((drawn.b + behind * background[2]) * gain), level(alpha)};
}

EMBODIEDHEAD_PORTABLE std::array<float, 4> opaque(const std::uint8_t* rgb) {
  constexpr float kLevel = 1 / 255.0F;
  return {kLevel * rgb[0], kLevel * rgb[1], kLevel * rgb[2], 1};
}

EMBODIEDHEAD_PORTABLE std::uint8_t rounded(float level) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative, and this vectorises.
  return static_cast<std::uint8_t>(static_cast<int>(level + 0.5F));
}

EMBODIEDHEAD_PORTABLE Rgba mean(Rgba p, Rgba q, Rgba r, Rgba s) {
  return {(p.r + q.r + r.r + s.r) / 4, (p.g + q.g + r.g + s.g) / 4, (p.b + q.b + r.b + s.b) / 4, 1};
}

// BT.709, in limited range.
EMBODIEDHEAD_PORTABLE float luma(Rgba c) { return 0.2126F * c.r + 0.7152F * c.g + 0.0722F * c.b; }
EMBODIEDHEAD_PORTABLE std::uint8_t y_of(Rgba c) { return rounded(16 + 219 * luma(c)); }
EMBODIEDHEAD_PORTABLE std::uint8_t u_of(Rgba c) {
  return rounded(128 + 224 / 1.8556F * (c.b - luma(c)));
}
EMBODIEDHEAD_PORTABLE std::uint8_t v_of(Rgba c) {
  return rounded(128 + 224 / 1.5748F * (c.r - luma(c)));
}

template <int Channels>
EMBODIEDHEAD_PORTABLE void store(Rgba c, std::uint8_t* pixel) {
  pixel[0] = rounded(255 * c.r);
  pixel[1] = rounded(255 * c.g);
  pixel[2] = rounded(255 * c.b);
  if constexpr (Channels == 4) pixel[3] = rounded(255 * c.a);
}

}  // namespace embodiedhead::splat
