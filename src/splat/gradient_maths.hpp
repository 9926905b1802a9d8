#pragma once

#include "splat/colour.hpp"
#include "splat/maths.hpp"

/// maths.hpp backward, on the CPU and the GPU. A name that begins with `d_` is the loss's gradient
/// with respect to the rest of the name.
namespace embodiedhead::splat {

/// One Gaussian's sums over its pixels: d_power times 1, dx, dy, dx², dx dy and dy², and then
/// d_red, d_green and d_blue.
inline constexpr int kSums = 9;
using Sums = std::array<float, kSums>;

EMBODIEDHEAD_PORTABLE float dot(Rgba p, Rgba q) {
  return p.r * q.r + p.g * q.g + p.b * q.b + p.a * q.a;
}

/// Takes a pixel past one Gaussian, front to back, and gives the pixel's terms of that one's sums.
/// `light` begins at 1. `behind`, which is what the Gaussians yet to come add to the loss, begins
/// as the drawn pixel times `d_pixel`.
EMBODIEDHEAD_PORTABLE Sums pass_gaussian(Rgba d_pixel, float& light, float& behind, Vec3 colour,
                                         float alpha, float dx, float dy) {
  const float weight = light * alpha;
  const float worth = dot(d_pixel, {colour.x, colour.y, colour.z, 1});
  behind -= weight * worth;
  const float d_alpha = light * worth - behind / (1 - alpha);
  light = larger(light - weight, 1e-12F);  // Denormal numbers are slow.
  const float d_power = d_alpha * std::numbers::ln2_v<float> * (alpha < kDensest ? alpha : 0);
  return {d_power,           d_power * dx,      d_power * dy,       d_power * dx * dx,
          d_power * dx * dy, d_power * dy * dy, weight * d_pixel.r, weight * d_pixel.g,
          weight * d_pixel.b};
}

EMBODIEDHEAD_PORTABLE float opacity_gradient(const Sums& sums, float opacity) {
  return sums[0] * std::numbers::log2e_v<float> / larger(opacity, 1e-9F);
}

EMBODIEDHEAD_PORTABLE Footprint splat_backward(const Splat& s, const Sums& sums) {
  // With M = [a, b/2; b/2, c] and S the second moments, d_covariance is 2 ln 2 M S M.
  const float h = s.b / 2;
  const auto form = [&](float p, float q, float r, float t) {
    return 2 * std::numbers::ln2_v<float> *
           (p * r * sums[3] + (p * t + q * r) * sums[4] + q * t * sums[5]);
  };
  return {-2 * (s.a * sums[1] + h * sums[2]), -2 * (h * sums[1] + s.c * sums[2]),
          form(s.a, h, s.a, h), 2 * form(s.a, h, h, s.c), form(h, s.c, h, s.c)};
}

EMBODIEDHEAD_PORTABLE Basis project_backward(const Basis& gaussian, const Camera& camera,
                                             const Footprint& d) {
  const Perspective p = perspective_of(gaussian, camera);
  const Vec3& origin = gaussian.origin;
  const Vec3 d_across = p.across * (2 * d.xx) + p.down * d.xy;
  const Vec3 d_down = p.down * (2 * d.yy) + p.across * d.xy;
  const Vec3 d_xs = d_across * p.scale;
  const Vec3 d_ys = d_down * p.scale;
  const Vec3 d_zs = d_xs * -p.slope_x - d_ys * p.slope_y;
  // A slope that was held at its limit passes nothing back.
  const auto unless_held = [&](float offset, float slope, float d_slope) {
    return std::abs(offset * p.inverse_z) > std::abs(slope) ? 0 : d_slope;
  };
  const float d_slope_x = unless_held(origin.x, p.slope_x, -dot(d_xs, p.depths));
  const float d_slope_y = unless_held(origin.y, p.slope_y, -dot(d_ys, p.depths));
  const float d_x = (d.x * camera.focal + d_slope_x) * p.inverse_z;
  const float d_y = (d.y * camera.focal + d_slope_y) * p.inverse_z;
  const float d_z = -p.inverse_z * (d_x * origin.x + d_y * origin.y + dot(d_across, p.across) +
                                    dot(d_down, p.down));
  return {{d_x, d_y, d_z},
          {d_xs.x, d_ys.x, d_zs.x},
          {d_xs.y, d_ys.y, d_zs.y},
          {d_xs.z, d_ys.z, d_zs.z}};
}

struct BoundGradient {
  Basis d_local;
  Basis d_triangle;
};

/// From a Gaussian's sums to its own coordinates, and to its triangle's.
EMBODIEDHEAD_PORTABLE BoundGradient gaussian_backward(const Basis& triangle, const Basis& local,
                                                      const Camera& camera, const Sums& sums) {
  const Basis gaussian = bind(triangle, local);
  const Basis d =
      project_backward(gaussian, camera, splat_backward(splat_of(project(gaussian, camera)), sums));
  const auto into = [&](Vec3 a) {
    return Vec3{dot(triangle.u, a), dot(triangle.v, a), dot(triangle.w, a)};
  };
  const auto along = [&](float origin, float u, float v, float w) {
    return d.origin * origin + d.u * u + d.v * v + d.w * w;
  };
  return {{into(d.origin), into(d.u), into(d.v), into(d.w)},
          {{d.origin.x, d.origin.y, d.origin.z},  // A copy of the whole would not vectorise.
           along(local.origin.x, local.u.x, local.v.x, local.w.x),
           along(local.origin.y, local.u.y, local.v.y, local.w.y),
           along(local.origin.z, local.u.z, local.v.z, local.w.z)}};
}

/// Adds to a value that, on a GPU, other threads may be adding to.
EMBODIEDHEAD_PORTABLE void accumulate(float& total, float value) {
#ifdef __CUDA_ARCH__
  atomicAdd(&total, value);
#else
  total += value;
#endif
}

/// `rows` is [3, count].
EMBODIEDHEAD_PORTABLE void accumulate(float* rows, std::int64_t count, std::int64_t index,
                                      Vec3 value) {
  accumulate(rows[index], value.x);
  accumulate(rows[count + index], value.y);
  accumulate(rows[2 * count + index], value.z);
}

/// Where gradients are added up. Each has the shape of what it belongs to in the avatar's file.
struct Gradients {
  float* vertices;  ///< Of one frame.
  float* centre;
  float* axes;
  float* colour;
  float* opacity;
  std::int64_t vertex_count;
  std::int64_t count;

  EMBODIEDHEAD_PORTABLE void add_gaussian(int i, const Basis& d_local, const Sums& sums,
                                          float own_opacity) const {
    accumulate(centre, count, i, d_local.origin);
    accumulate(axes, count, i, d_local.u);
    accumulate(axes + 3 * count, count, i, d_local.v);
    accumulate(axes + 6 * count, count, i, d_local.w);
    accumulate(colour, count, i, {sums[6], sums[7], sums[8]});
    accumulate(opacity[i], opacity_gradient(sums, own_opacity));
  }

  EMBODIEDHEAD_PORTABLE void add_triangle(const std::array<std::int32_t, 3>& corners,
                                          const Basis& triangle, const Basis& d) const {
    const Vec3 normal = cross(triangle.u, triangle.v);
    const float square = dot(normal, normal) + 1e-30F;
    const Vec3 d_normal =
        (d.w - normal * (dot(normal, d.w) / square / 2)) * (1 / std::sqrt(std::sqrt(square)));
    const Vec3 d_u = d.u + cross(triangle.v, d_normal);
    const Vec3 d_v = d.v + cross(d_normal, triangle.u);
    accumulate(vertices, vertex_count, corners[0], d.origin - d_u - d_v);
    accumulate(vertices, vertex_count, corners[1], d_u);
    accumulate(vertices, vertex_count, corners[2], d_v);
  }
};

}  // namespace embodiedhead::splat
