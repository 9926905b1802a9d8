#include "head/grid_rasteriser.hpp"

#include "base/fail.hpp"
#include "nn/launch.hpp"
#include "splat/grid_gradients.hpp"

namespace embodiedhead::head {
namespace {

constexpr int64_t kMostRoom = int64_t{1} << 30;

}  // namespace

GridRasteriser::GridRasteriser(GaussianTensors gaussians, const splat::Camera& camera,
                               at::Device device)
    : gaussians_(std::move(gaussians)), camera_(camera) {
  auto& [triangles, triangle, centre, axes, colour, opacity, layered] = gaussians_;
  colour = colour.t();
  opacity = opacity.clamp(0, 1);
  for (Tensor* tensor : {&triangles, &triangle})
    *tensor = tensor->to(device, at::kInt).contiguous();
  for (Tensor* tensor : {&centre, &axes, &colour, &opacity}) {
    *tensor = tensor->to(device, at::kFloat).contiguous();
  }
}

splat::Scene GridRasteriser::scene(const Tensor& vertices) const {
  const auto& [triangles, triangle, centre, axes, colour, opacity, layered] = gaussians_;
  return {.vertices = vertices.const_data_ptr<float>(),
          .triangles = static_cast<const std::array<std::int32_t, 3>*>(triangles.const_data_ptr()),
          .triangle = triangle.const_data_ptr<std::int32_t>(),
          .centre = centre.const_data_ptr<float>(),
          .axes = axes.const_data_ptr<float>(),
          .colour = colour.const_data_ptr<float>(),
          .opacity = opacity.const_data_ptr<float>(),
          .frames = size_of(vertices, 0),
          .vertex_count = size_of(vertices, 2),
          .count = size_of(colour, 0),
          .channels = size_of(colour, 1),
          .layered = layered,
          .camera = camera_};
}

GridRasteriser::Drawn GridRasteriser::draw(const Tensor& vertices, int64_t room) const {
  const Tensor points = vertices.to(gaussians_.centre.options()).contiguous();
  const splat::Scene all = scene(points);
  if (room * all.frames > kMostRoom) {
    fail(ErrorKind::limit, "the Gaussians are too many and too large to draw on a GPU");
  }
  Drawn drawn{
      at::empty({all.frames, all.channels + 1, camera_.height, camera_.width}, points.options()),
      at::empty({}, points.options().dtype(at::kLong))};
  nn::launch(points.device(),
             splat::DrawFrames{all, static_cast<std::int32_t>(room * all.frames),
                               drawn.needed.data_ptr<int64_t>(), drawn.planes.data_ptr<float>()});
  return drawn;
}

GridRasteriser::Drawn GridRasteriser::draw(const Tensor& vertices) const {
  const Drawn first = draw(vertices, likely_room());
  const int64_t room = first.needed.item<int64_t>() / vertices.size(0) + 1;
  return room <= likely_room() ? first : draw(vertices, room);
}

void GridRasteriser::backward(const Tensor& vertices, const Drawn& drawn, const Tensor& d_planes,
                              const splat::Gradients& gradients) const {
  const splat::Scene all = scene(vertices);
  const Tensor sums = at::zeros({all.frames, all.count, splat::kSums}, vertices.options());
  nn::launch(vertices.device(),
             splat::DrawFramesBackward{all, drawn.needed.item<int>() + 1,
                                       drawn.planes.const_data_ptr<float>(),
                                       d_planes.const_data_ptr<float>(),
                                       static_cast<splat::Sums*>(sums.data_ptr()), gradients});
}

}  // namespace embodiedhead::head
