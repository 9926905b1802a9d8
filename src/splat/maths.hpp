#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "base/grid.hpp"
#include "splat/gaussians.hpp"

/// The arithmetic of 3D Gaussian splatting for one Gaussian, on the CPU and the GPU. It has no
/// branches, so loops over it vectorise.
namespace embodiedhead::splat {

inline constexpr float kNearest = 0.2F;        ///< Nothing closer to the camera is drawn.
inline constexpr float kPixelVariance = 0.3F;  ///< Added so that nothing falls between pixels.
inline constexpr float kFaintest = 1 / 255.0F;
inline constexpr float kLog2Faintest = -7.99435F;
inline constexpr float kDensest = 0.99F;
inline constexpr float kOpaque = 1e-4F;  ///< A pixel is finished when less light gets through.

struct Vec3 {
  float x, y, z;
};

EMBODIEDHEAD_PORTABLE Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
EMBODIEDHEAD_PORTABLE Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
EMBODIEDHEAD_PORTABLE Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
EMBODIEDHEAD_PORTABLE float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
EMBODIEDHEAD_PORTABLE Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// A point and three vectors: a triangle's coordinates, or a Gaussian's centre and axes.
struct Basis {
  Vec3 origin, u, v, w;
};

EMBODIEDHEAD_PORTABLE Basis triangle_basis(Vertices vertices,
                                           const std::array<std::int32_t, 3>& corners) {
  const std::size_t count = vertices.size() / 3;
  const auto at = [&](std::size_t i) {
    return Vec3{vertices[i], vertices[count + i], vertices[2 * count + i]};
  };
  const Vec3 origin = at(corners[0]);
  const Vec3 u = at(corners[1]) - origin;
  const Vec3 v = at(corners[2]) - origin;
  const Vec3 normal = cross(u, v);
  // About as long as the edges.
  return {origin, u, v, normal * (1 / std::sqrt(std::sqrt(dot(normal, normal) + 1e-30F)))};
}

EMBODIEDHEAD_PORTABLE Basis bind(const Basis& triangle, const Basis& local) {
  const auto carry = [&](Vec3 a) { return triangle.u * a.x + triangle.v * a.y + triangle.w * a.z; };
  return {triangle.origin + carry(local.origin), carry(local.u), carry(local.v), carry(local.w)};
}

/// A Gaussian on the screen. Pixel centres lie at whole numbers.
struct Footprint {
  float x, y;
  float xx, xy, yy;  ///< Its covariance.
};

/// The linear model of perspective around one Gaussian.
struct Perspective {
  float inverse_z;
  float scale;             ///< Pixels to a metre.
  float slope_x, slope_y;  ///< Of the line of sight.
  Vec3 depths;             ///< How far each axis reaches in z,
  Vec3 across, down;       ///< and on the screen.
};

EMBODIEDHEAD_PORTABLE Perspective perspective_of(const Basis& gaussian, const Camera& camera) {
  const auto& [origin, u, v, w] = gaussian;
  const float inverse_z = 1 / larger(origin.z, kNearest);
  const float scale = camera.focal * inverse_z;
  // The model is held near the picture, where it is still good.
  const auto slope = [&](float offset, int size) {
    const float most = 0.65F * static_cast<float>(size) / camera.focal;
    return smaller(larger(offset * inverse_z, -most), most);
  };
  const float slope_x = slope(origin.x, camera.width);
  const float slope_y = slope(origin.y, camera.height);
  const Vec3 depths{u.z, v.z, w.z};
  return {inverse_z,
          scale,
          slope_x,
          slope_y,
          depths,
          (Vec3{u.x, v.x, w.x} - depths * slope_x) * scale,
          (Vec3{u.y, v.y, w.y} - depths * slope_y) * scale};
}

EMBODIEDHEAD_PORTABLE Footprint project(const Basis& gaussian, const Camera& camera) {
  const Perspective p = perspective_of(gaussian, camera);
  return {gaussian.origin.x * p.scale + static_cast<float>(camera.width - 1) / 2,
          gaussian.origin.y * p.scale + static_cast<float>(camera.height - 1) / 2,
          dot(p.across, p.across) + kPixelVariance, dot(p.across, p.down),
          dot(p.down, p.down) + kPixelVariance};
}

/// At dx, dy from its centre, alpha = 2 ^ (peak + a dx² + b dx dy + c dy²).
struct Splat {
  float x, y, a, b, c;
};

EMBODIEDHEAD_PORTABLE Splat splat_of(const Footprint& f) {
  const float scale = std::numbers::log2e_v<float> / (f.xx * f.yy - f.xy * f.xy);
  return {f.x, f.y, -0.5F * f.yy * scale, f.xy * scale, -0.5F * f.xx * scale};
}

EMBODIEDHEAD_PORTABLE float power_at(const Splat& s, float dx, float dy) {
  return (s.a * dx + s.b * dy) * dx + s.c * dy * dy;
}

EMBODIEDHEAD_PORTABLE float peak_of(float opacity) { return std::log2(larger(opacity, 1e-9F)); }

/// In standard deviations, beyond which a Gaussian is too faint to draw.
EMBODIEDHEAD_PORTABLE float reach_of(float peak) {
  return std::sqrt(2 * std::numbers::ln2_v<float> * larger(peak - kLog2Faintest, 0.0F));
}

/// The squares of a grid that a Gaussian touches, from the first to one past the last.
struct Cells {
  int left, right, top, bottom;
};

template <int Side>
EMBODIEDHEAD_PORTABLE Cells cells_of(const Footprint& f, float depth, float reach,
                                     const Camera& camera) {
  const auto cell = [](float place, int pixels) {
    const int cells = (pixels + Side - 1) / Side;
    // In this order, NaN gives 0.
    return static_cast<int>(smaller(larger(0.0F, place), static_cast<float>(cells)));
  };
  const float seen = depth > kNearest ? reach : -1e9F;
  const float half_width = seen * std::sqrt(f.xx);
  const float half_height = seen * std::sqrt(f.yy);
  return {cell((f.x - half_width + 1) / Side, camera.width),
          cell((f.x + half_width) / Side + 1, camera.width),
          cell((f.y - half_height + 1) / Side, camera.height),
          cell((f.y + half_height) / Side + 1, camera.height)};
}

}  // namespace embodiedhead::splat
