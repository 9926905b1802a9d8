#include "script/stages.hpp"

#include "base/clock.hpp"
#include "nn/runtime.hpp"

namespace embodiedhead::script {
namespace {

/// A module draws a square as tall as the picture, which is then cropped or padded.
Tensor draw_frame(const Module& module, const Tensor& motion, int64_t width, int64_t height,
                  const splat::Finish& finish) {
  const Tensor square =
      module.call("forward", {motion.to(module.device()), height}, {4, height, height});
  const int64_t left = (width - height) / 2;
  const Tensor planes = at::constant_pad_nd(square, {left, width - height - left});
  return head::finish_frames(planes.unsqueeze(0), finish)[0];
}

class Renderer final : public head::Renderer {
 public:
  Renderer(Module module, int width, int height)
      : module_(std::move(module)), width_(width), height_(height) {}

  void draw(std::span<const float> motion, const splat::Picture& picture, Workers&) override {
    const nn::ThreadLimit one_thread(1);  // Windows and video are being worked on meanwhile.
    const Tensor bytes = draw_frame(module_, to_tensor(motion), width_, height_, picture.finish);
    std::ranges::copy(elements<std::uint8_t>(bytes), picture.pixels.begin());
  }

 private:
  Module module_;
  int width_;
  int height_;
};

class BatchRenderer final : public head::BatchRenderer {
 public:
  BatchRenderer(Module module, const head::Look& look)
      : module_(std::move(module)),
        width_(look.width),
        height_(look.height),
        finish_(look, module_.device()) {}

  [[nodiscard]] int64_t most_frames() const override { return 1; }  // As its signature says.

  std::vector<Tensor> draw(const Tensor& motion, nn::Lane& lane) override {
    return lane.fetch(std::array{draw_frame(module_, motion[0], width_, height_, finish_.finish)});
  }

 private:
  Module module_;
  int width_;
  int height_;
  head::DeviceFinish finish_;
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
  draw_frame(renderer, at::zeros(layout.size()), 64, 64, {});
  return {&layout, renderer.identity(),
          [renderer](int width, int height) {
            return std::make_unique<Renderer>(renderer, width, height);
          },
          [renderer](const head::Look& look, at::Device) {
            return std::make_unique<BatchRenderer>(renderer, look);
          }};
}

}  // namespace embodiedhead::script
