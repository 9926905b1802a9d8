#include "script/stages.hpp"

#include "base/clock.hpp"
#include "head/grid_rasteriser.hpp"
#include "nn/runtime.hpp"

namespace embodiedhead::script {
namespace {

Tensor draw_frame(const Module& module, const Tensor& motion, int64_t size,
                  const splat::Finish& finish) {
  const Tensor planes = module.call("forward", {motion.to(module.device()), size}, {4, size, size});
  return head::finish_frames(planes.unsqueeze(0), finish)[0];
}

class Renderer final : public head::Renderer {
 public:
  Renderer(Module module, int size) : module_(std::move(module)), size_(size) {}

  void draw(std::span<const float> motion, const splat::Picture& picture, Workers&) override {
    const nn::ThreadLimit one_thread(1);  // Windows and video are being worked on meanwhile.
    const Tensor bytes = draw_frame(module_, to_tensor(motion), size_, picture.finish);
    std::ranges::copy(elements<std::uint8_t>(bytes), picture.pixels.begin());
  }

 private:
  Module module_;
  int size_;
};

class BatchRenderer final : public head::BatchRenderer {
 public:
  BatchRenderer(Module module, int size, const splat::Finish& finish)
      : module_(std::move(module)), size_(size), finish_(finish) {}

  [[nodiscard]] int64_t most_frames() const override { return 1; }  // As its signature says.

  std::vector<Tensor> draw(const Tensor& motion, nn::Lane& lane) override {
    const Tensor bytes = lane.download(draw_frame(module_, motion[0], size_, finish_));
    lane.finish();
    return {bytes};
  }

 private:
  Module module_;
  int size_;
  splat::Finish finish_;
};

}  // namespace

Encoder::Encoder(Module module, int64_t layers) : module_(std::move(module)), layers_(layers) {
  module_.expect("forward", "(Tensor) -> Tensor");
  width_ = run(at::zeros({1, 5 * kFrameSamples}, module_.device())).size(3);
}

Tensor Encoder::run(const Tensor& samples) const {
  return module_.call(
      "forward", {samples},
      {samples.size(0), layers_,
       (samples.size(1) - speech::kFeatureSpan) / speech::kFeatureStep + 1, width_});
}

Tensor Encoder::encode(const Tensor& samples) const { return run(samples); }

Motion::Motion(Module module) : module_(std::move(module)) {
  module_.expect("condition", "(Tensor, Tensor, Tensor, Tensor, Tensor, Tensor) -> List[Tensor]");
  module_.expect("velocity", "(List[Tensor], Tensor, Tensor) -> Tensor");
}

motion::Condition Motion::condition(const motion::Inputs& inputs) const {
  return module_
      .call("condition", {inputs.features.to(at::kFloat), inputs.labels, inputs.history,
                          inputs.history_labels, inputs.reference, inputs.magnitude})
      .toTensorVector();
}

Tensor Motion::velocity(const motion::Condition& condition, const Tensor& x,
                        const Tensor& time) const {
  return module_.call("velocity", {condition, x, time}, x.sizes());
}

head::Appearance appearance_of(const Module& renderer, const head::Layout& layout) {
  renderer.expect("forward", "(Tensor, int) -> Tensor");
  draw_frame(renderer, at::zeros(layout.size()), 64, {});
  return {&layout, renderer.identity(),
          [renderer](int size) { return std::make_unique<Renderer>(renderer, size); },
          [renderer](int size, const splat::Finish& finish, at::Device) {
            return std::make_unique<BatchRenderer>(renderer, size, finish);
          }};
}

}  // namespace embodiedhead::script
