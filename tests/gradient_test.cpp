#include <hwy/targets.h>
#include <torch/csrc/autograd/autograd.h>

#include "api/resources.hpp"
#include "head/avatar.hpp"
#include "head/rasterise.hpp"

#include "support.hpp"

using namespace embodiedhead;
using head::Kernels;
using tests::device;

namespace {

constexpr splat::Camera kCamera{70, 37, 60};

/// The published rasteriser for one frame, in plain tensors of doubles.
Tensor plain(const Tensor& vertices, const head::GaussianTensors& g) {
  const auto corners = vertices.t().index({g.triangles.index({g.triangle})}).unbind(1);
  const Tensor u = corners[1] - corners[0];
  const Tensor v = corners[2] - corners[0];
  const Tensor normal = at::linalg_cross(u, v);
  const Tensor frame = at::stack({u, v, normal / normal.norm(2, 1, true).sqrt()}, 2);
  const Tensor centre = corners[0] + frame.bmm(g.centre.t().unsqueeze(2)).squeeze(2);
  const Tensor axes = frame.bmm(g.axes.t().reshape({-1, 3, 3}).mT());

  const Tensor size = at::tensor({kCamera.width, kCamera.height}).to(at::kDouble);
  const Tensor z = centre.slice(1, 2);
  const Tensor slope = centre.slice(1, 0, 2) / z;
  const Tensor held = slope.clamp(-0.65 * size / kCamera.focal, 0.65 * size / kCamera.focal);
  const Tensor identity = at::eye(2, at::kDouble).expand({z.size(0), 2, 2});
  const Tensor spread =
      (at::cat({identity, -held.unsqueeze(2)}, 2) * kCamera.focal / z.unsqueeze(2)).bmm(axes);
  const Tensor pixels =
      at::cartesian_prod({at::arange(kCamera.height), at::arange(kCamera.width)}).flip(1);
  const Tensor offset = pixels - (slope * kCamera.focal + (size - 1) / 2).unsqueeze(1);
  const Tensor power =
      -(offset.bmm((spread.bmm(spread.mT()) + 0.3 * identity).inverse()) * offset).sum(2) / 2;

  const Tensor order = g.layered ? at::arange(z.size(0)) : z.squeeze(1).argsort();
  Tensor alpha = (g.opacity.unsqueeze(1) * power.exp()).clamp_max(0.99);
  alpha = (alpha * (alpha >= 1.0 / 255) * (z > 0.2)).index({order});
  const Tensor weights = alpha * (1 - alpha).cumprod(0) / (1 - alpha);
  const Tensor colour = at::cat({g.colour, at::ones_like(g.opacity).unsqueeze(0)});
  return colour.index_select(1, order).mm(weights).view({4, kCamera.height, kCamera.width});
}

}  // namespace

TEST_CASE("Gradients agree with autograd through a plain tensor rasteriser",
          "[gradient][kernels]") {
  at::manual_seed(2);
  constexpr int kCount = 301;
  const bool layered = GENERATE(false, true);
  const Tensor triangles = at::tensor({0, 1, 2, 2, 1, 3, 4, 0, 3}, at::kLong).view({3, 3});
  const Tensor triangle = at::randint(3, kCount, at::kLong);
  // Some lie off the screen, behind the camera, or at the greatest opacity.
  const std::vector values{at::randn({2, 3, 5}) * 0.6 + at::tensor({0, 0, 2}).view({3, 1}),
                           at::randn({3, kCount}), at::randn({9, kCount}) * 0.05,
                           at::rand({3, kCount}), (at::rand(kCount) * 1.2).clamp_max(1)};
  const Tensor d_planes = at::randn({2, 4, kCamera.height, kCamera.width});
  const auto gradients = [&](at::TensorOptions options, const auto& draw) {
    std::vector<Tensor> x;
    x.reserve(values.size());
    for (const Tensor& value : values) x.push_back(value.to(options).detach().requires_grad_());
    const Tensor planes =
        draw(x[0], head::GaussianTensors{triangles, triangle, x[1], x[2], x[3], x[4], layered});
    return torch::autograd::grad({planes}, x, {d_planes.to(options)});
  };
  const auto expected = gradients(at::kDouble, [](const Tensor& vertices, const auto& g) {
    return at::stack({plain(vertices[0], g), plain(vertices[1], g)});
  });
  const auto check = [&](Kernels kernels) {
    const auto found = gradients(device(), [&](const Tensor& vertices, const auto& g) {
      return head::rasterise(vertices, g, kCamera, kernels);
    });
    for (std::size_t i = 0; i < found.size(); ++i) {
      INFO(i);
      CHECK(((found[i].cpu() - expected[i]).norm() / expected[i].norm()).template item<double>() <
            5e-3);
    }
  };
  check(Kernels::grid);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check(Kernels::native);
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST_CASE("The shipped face's gradient for motion agrees with finite differences", "[gradient]") {
  const auto avatar = head::read_avatar(find_resource("default/avatar.safetensors"));
  const head::Rig rig = avatar.rig.to(device());
  head::GaussianTensors gaussians = head::pack(avatar.gaussians);
  const auto draw = [&](const Tensor& motion) {
    return head::rasterise(avatar.view.to_camera(rig.pose(motion)), gaussians,
                           avatar.view.camera(256));
  };
  const Tensor target = draw(at::zeros({1, avatar.layout->size()}, device()));
  const auto loss = [&](const Tensor& motion) {
    return (draw(motion) - target).to(at::kDouble).square().sum();
  };
  for (const auto& [name, value] : {std::pair{"jawOpen", 0.2F},
                                    {"mouthPucker", 0.4F},
                                    {"eyeBlinkLeft", 0.7F},
                                    {"headYaw", 0.03F},
                                    {"headRoll", 0.02F},
                                    {"headY", 0.002F}}) {
    const int index = avatar.layout->index(name);
    Tensor motion = at::zeros({1, avatar.layout->size()}, device());
    motion[0][index] = value;
    const auto rise = (loss(motion * 1.02) - loss(motion * 0.98)).item<double>();
    motion.requires_grad_();
    const auto slope = torch::autograd::grad({loss(motion)}, {motion})[0][0][index].item<double>();
    INFO(name);
    // Differences also see pixels cross the cut-off at 1/255, where there is no gradient.
    const double ratio = slope * 0.04 * value / rise;
    CHECK(ratio > 0.94);
    CHECK(ratio < 1.01);
  }
}
