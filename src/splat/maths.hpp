#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "splat/gaussians.hpp"

/// The arithmetic of 3D Gaussian splatting for one Gaussian. It has no branches, so loops over it
/// vectorise.
namespace embodiedhead::splat {

inline constexpr float kNearest = 0.2F;        ///< Nothing closer to the camera is drawn.
inline constexpr float kPixelVariance = 0.3F;  ///< Added so that nothing falls between pixels.
inline constexpr float kFaintest = 1 / 255.0F;
inline constexpr float kDensest = 0.99F;

struct Vec3 {
  float x, y, z;
};

inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
inline float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

/// A point and three vectors: a triangle's coordinates, or a Gaussian's centre and axes.
struct Basis {
  Vec3 origin, u, v, w;
};

inline Basis triangle_basis(Vertices vertices, const std::array<std::int32_t, 3>& corners) {
  const std::size_t count = vertices.size() / 3;
  const auto at = [&](std::size_t i) {
    return Vec3{vertices[i], vertices[count + i], vertices[2 * count + i]};
  };
  const Vec3 origin = at(corners[0]);
  const Vec3 u = at(corners[1]) - origin;
  const Vec3 v = at(corners[2]) - origin;
  const Vec3 normal{u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x};
  // About as long as the edges.
  return {origin, u, v, normal * (1 / std::sqrt(std::sqrt(dot(normal, normal) + 1e-30F)))};
}

[[gnu::always_inline]] inline Basis bind(const Basis& triangle, const Basis& local) {
  const auto carry = [&](Vec3 a) { return triangle.u * a.x + triangle.v * a.y + triangle.w * a.z; };
  return {triangle.origin + carry(local.origin), carry(local.u), carry(local.v), carry(local.w)};
}

/// A Gaussian on the screen. Pixel centres lie at whole numbers.
struct Footprint {
  float x, y;
  float xx, xy, yy;  ///< Its covariance.
};

[[gnu::always_inline]] inline Footprint project(const Basis& gaussian, const Camera& camera) {
  const auto width = static_cast<float>(camera.width);
  const auto height = static_cast<float>(camera.height);
  const float inverse_z = 1 / std::max(gaussian.origin.z, kNearest);
  const float scale = camera.focal * inverse_z;
  // The linear model of perspective is held near the picture, where it is still good.
  const auto slope = [&](float offset, float size) {
    const float most = 0.65F * size / camera.focal;
    return std::min(std::max(offset * inverse_z, -most), most);
  };
  const Vec3 depths{gaussian.u.z, gaussian.v.z, gaussian.w.z};
  const Vec3 across =
      (Vec3{gaussian.u.x, gaussian.v.x, gaussian.w.x} - depths * slope(gaussian.origin.x, width)) *
      scale;
  const Vec3 down =
      (Vec3{gaussian.u.y, gaussian.v.y, gaussian.w.y} - depths * slope(gaussian.origin.y, height)) *
      scale;
  return {gaussian.origin.x * scale + (width - 1) / 2, gaussian.origin.y * scale + (height - 1) / 2,
          dot(across, across) + kPixelVariance, dot(across, down),
          dot(down, down) + kPixelVariance};
}

}  // namespace embodiedhead::splat
