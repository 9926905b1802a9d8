#include "script/stages.hpp"

#include "base/clock.hpp"
#include "nn/runtime.hpp"

namespace embodiedhead::script {
namespace {

/// [4, size, size], with the colours multiplied by alpha.
Tensor run_renderer(const Module& module, const Tensor& motion, int64_t size) {
  return module.call("forward", {motion.to(module.device()), size}, {4, size, size});
}

class Renderer final : public head::Renderer {
 public:
  Renderer(Module module, int size) : module_(std::move(module)), size_(size) {}

  void draw(std::span<const float> motion, const splat::Picture& picture, Workers&) override {
    const c10::InferenceMode inference;
    const nn::ThreadLimit one_thread(1);  // Windows and video are being worked on meanwhile.
    const Tensor drawn = run_renderer(module_, to_tensor(motion), size_);
    Tensor behind = to_tensor(picture.background);
    behind.slice(0, 0, 3) *= picture.background[3];
    const Tensor mixed =
        at::addcmul(drawn, 1 - drawn[3], behind.view({4, 1, 1}).to(drawn.device()));
    mixed.slice(0, 0, 3) /= mixed[3].clamp_min(1e-6);
    at::from_blob(picture.pixels.data(), {size_, size_, picture.channels}, at::kByte)
        .copy_(mixed.slice(0, 0, picture.channels)
                   .mul_(255)
                   .round_()
                   .clamp_(0, 255)
                   .permute({1, 2, 0}));
  }

 private:
  Module module_;
  int size_;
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
  run_renderer(renderer, at::zeros(layout.size()), 64);
  return {&layout, [renderer](int size) { return std::make_unique<Renderer>(renderer, size); }};
}

}  // namespace embodiedhead::script
