#include "head/rasterise.hpp"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include "head/grid_rasteriser.hpp"
#include "splat/rasteriser.hpp"

namespace embodiedhead::head {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// One drawing, and whatever its gradient needs.
class Drawing : public torch::CustomClassHolder {
 public:
  Drawing(const GaussianTensors& gaussians, const splat::Camera& camera, at::Device device,
          Kernels kernels)
      : shape_{gaussians.colour.size(0) + 1, camera.height, camera.width} {
    if (device.is_cpu() && kernels == Kernels::native) {
      vector_ = std::make_unique<splat::Rasteriser>(unpack(gaussians), camera);
    } else {
      grid_ = std::make_unique<GridRasteriser>(gaussians, camera, device);
    }
  }

  Tensor forward(const Tensor& vertices) {
    if (grid_) {
      const auto drawn = grid_->draw(vertices);
      needed_ = drawn.needed;
      return drawn.planes;
    }
    Tensor planes = at::empty({vertices.size(0), shape_[0], shape_[1], shape_[2]});
    Workers workers(at::get_num_threads() - 1);
    for (int64_t frame = 0; frame < vertices.size(0); ++frame) {
      vector_->draw(elements(vertices[frame]), splat::Planes{elements(planes[frame])}, workers);
    }
    return planes;
  }

  void backward(const Tensor& vertices, const Tensor& planes, const Tensor& d_planes,
                splat::Gradients gradients) {
    TORCH_CHECK(shape_[0] == 4, "only three channels have a gradient");
    if (grid_) {
      grid_->backward(vertices, {planes, needed_}, d_planes, gradients);
      return;
    }
    Workers workers(at::get_num_threads() - 1);
    for (int64_t frame = 0; frame < vertices.size(0); ++frame) {
      vector_->backward(elements(vertices[frame]),
                        {elements(planes[frame]), elements(d_planes[frame])}, gradients, workers);
      gradients.vertices += 3 * gradients.vertex_count;
    }
  }

 private:
  std::array<int64_t, 3> shape_;
  std::unique_ptr<splat::Rasteriser> vector_;
  std::unique_ptr<GridRasteriser> grid_;
  Tensor needed_;
};

struct Rasterise : torch::autograd::Function<Rasterise> {
  /// `drawing` holds the Gaussians' values. Their tensors are named so that autograd sees them.
  static Tensor forward(AutogradContext* context, const Tensor& vertices, const Tensor& /*centre*/,
                        const Tensor& /*axes*/, const Tensor& /*colour*/, const Tensor& opacity,
                        const c10::intrusive_ptr<Drawing>& drawing) {
    Tensor planes = drawing->forward(vertices);
    context->save_for_backward({vertices, planes});
    context->saved_data["drawing"] = c10::IValue::make_capsule(drawing);
    context->saved_data["count"] = opacity.size(0);
    return planes;
  }

  static variable_list backward(AutogradContext* context, const variable_list& d_planes) {
    const auto saved = context->get_saved_variables();
    const int64_t count = context->saved_data["count"].toInt();
    const auto rows = [&](int64_t number) {
      return at::zeros({number, count}, saved[0].options());
    };
    variable_list d{at::zeros_like(saved[0]), rows(3), rows(9), rows(3), rows(1)[0], Tensor()};
    const auto data = [&](int i) { return d[i].data_ptr<float>(); };
    c10::static_intrusive_pointer_cast<Drawing>(context->saved_data["drawing"].toCapsule())
        ->backward(saved[0], saved[1], d_planes[0].contiguous(),
                   {data(0), data(1), data(2), data(3), data(4), saved[0].size(2), count});
    return d;
  }
};

}  // namespace

Tensor rasterise(const Tensor& vertices, const GaussianTensors& gaussians,
                 const splat::Camera& camera, Kernels kernels) {
  const auto drawing = [&] {
    const at::NoGradGuard values_only;
    return c10::make_intrusive<Drawing>(gaussians, camera, vertices.device(), kernels);
  }();
  return Rasterise::apply(vertices.to(at::kFloat).contiguous(), gaussians.centre, gaussians.axes,
                          gaussians.colour, gaussians.opacity, drawing);
}

}  // namespace embodiedhead::head
