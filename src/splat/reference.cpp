#include "splat/reference.hpp"

#include <algorithm>
#include <numeric>

#include "splat/maths.hpp"

namespace embodiedhead::splat {
namespace {

template <typename Visit>
void blend(const Gaussians& g, Vertices vertices, const Camera& camera, const Visit& visit) {
  std::vector<Basis> bound(g.size());
  for (std::size_t i = 0; i < g.size(); ++i) {
    const auto axis = [&](int a) { return Vec3{g.axes[a][i], g.axes[a + 1][i], g.axes[a + 2][i]}; };
    bound[i] = bind(triangle_basis(vertices, g.triangles[g.triangle[i]]),
                    {{g.centre[0][i], g.centre[1][i], g.centre[2][i]}, axis(0), axis(3), axis(6)});
  }
  std::vector<int> order(g.size());
  std::iota(order.begin(), order.end(), 0);
  if (!g.layered) std::ranges::stable_sort(order, {}, [&](int i) { return bound[i].origin.z; });

  std::vector<float> light(static_cast<std::size_t>(camera.width) * camera.height, 1);
  for (const int i : order) {
    if (bound[i].origin.z <= kNearest) continue;
    const Footprint f = project(bound[i], camera);
    const float determinant = f.xx * f.yy - f.xy * f.xy;
    const float middle = (f.xx + f.yy) / 2;
    const float largest = middle + std::sqrt(std::max(0.1F, middle * middle - determinant));
    const float radius = std::ceil(3 * std::sqrt(largest));
    const auto edge = [](float position, int size) {
      return static_cast<int>(std::clamp(position, 0.0F, static_cast<float>(size)));
    };
    for (int y = edge(f.y - radius, camera.height); y < edge(f.y + radius + 2, camera.height);
         ++y) {
      for (int x = edge(f.x - radius, camera.width); x < edge(f.x + radius + 2, camera.width);
           ++x) {
        const float dx = static_cast<float>(x) - f.x;
        const float dy = static_cast<float>(y) - f.y;
        const float power = (f.xy * dx * dy - (f.yy * dx * dx + f.xx * dy * dy) / 2) / determinant;
        const float alpha = std::min(kDensest, g.opacity[i] * std::exp(power));
        if (alpha < kFaintest) continue;
        const int pixel = y * camera.width + x;
        if (light[pixel] * (1 - alpha) < kOpaque) {
          light[pixel] = 0;
          continue;
        }
        visit(pixel, i, alpha * light[pixel]);
        light[pixel] *= 1 - alpha;
      }
    }
  }
}

}  // namespace

void for_each_share(const Gaussians& gaussians, Vertices vertices, const Camera& camera,
                    const std::function<void(int, int, float)>& visit) {
  blend(gaussians, vertices, camera, visit);
}

void draw_reference(const Gaussians& gaussians, Vertices vertices, const Camera& camera,
                    const Picture& picture) {
  const auto& [format, background, backdrop] = picture.finish;
  const int channels = format == Format::rgba ? 4 : 3;
  std::vector<std::array<float, 4>> sums(picture.pixels.size() / channels);
  blend(gaussians, vertices, camera, [&](int pixel, int gaussian, float weight) {
    for (int c = 0; c < 3; ++c) sums[pixel][c] += weight * gaussians.colour[c][gaussian];
    sums[pixel][3] += weight;
  });
  auto output = picture.pixels.begin();
  for (const auto& sum : sums) {
    const float behind = (1 - sum[3]) * background[3];
    const float alpha = sum[3] + behind;
    for (int c = 0; c < channels; ++c) {
      const float value =
          c == 3 ? alpha : (sum[c] + behind * background[c]) / std::max(alpha, 1e-6F);
      *output++ = static_cast<std::uint8_t>(std::lround(255 * std::clamp(value, 0.0F, 1.0F)));
    }
  }
}

}  // namespace embodiedhead::splat
