#include "head/clay.hpp"

#include "head/gaussian_tensors.hpp"

namespace embodiedhead::head {
namespace {

/// [vertices], lit from the front and a little above.
Tensor brightness(const Tensor& vertices, const Tensor& triangles) {
  const auto corners = vertices.t().index({triangles}).unbind(1);
  const Tensor facing = at::linalg_cross(corners[1] - corners[0], corners[2] - corners[0]);
  const Tensor normals = at::zeros({vertices.size(1), 3})
                             .index_add(0, triangles.flatten(), facing.repeat_interleave(3, 0));
  const Tensor lit = normals.mv(at::tensor({0.25F, 0.4F, 0.88F})) / (normals.norm(2, 1) + 1e-20);
  return 0.25 + 0.65 * lit.clamp_min(0);
}

}  // namespace

std::shared_ptr<const Avatar> clay_avatar(const Flame& flame, const Layout& layout,
                                          const Tensor& identity) {
  Avatar avatar{.layout = &layout, .rig = flame.rig(layout, identity)};
  const Tensor triangles = flame.triangles();
  const int64_t count = triangles.size(0);

  // Each triangle is quartered. These are the quarters' middles, as shares of its three corners.
  const Tensor middles = at::tensor({4, 1, 1, 1, 4, 1, 1, 1, 4, 2, 2, 2}).view({4, 3}) / 6;
  // A quarter's own spread, doubled so that neighbours overlap.
  const Tensor axes = at::tensor({0.2F, -0.2F, 0.0F, 0.118F, 0.118F, 0.0F, 0.0F, 0.0F, 0.01F});
  const Tensor shade = brightness(avatar.rig.rest, triangles).index({triangles}).mm(middles.t());
  avatar.gaussians =
      unpack({.triangles = triangles,
              .triangle = at::arange(count).repeat_interleave(4),
              .centre = at::constant_pad_nd(middles.slice(1, 1), {0, 1}).repeat({count, 1}).t(),
              .axes = axes.unsqueeze(1).expand({9, 4 * count}),
              .colour = at::tensor({0.95F, 0.9F, 0.86F}).outer(shade.flatten()),
              .opacity = at::ones(4 * count)});

  avatar.view = View::around(avatar.rig.rest);
  return std::make_shared<Avatar>(std::move(avatar));
}

}  // namespace embodiedhead::head
