// run_stage encoder|motion|motion-in-training MODEL INPUTS.safetensors OUTPUT.safetensors
// run_stage flame|dualtalk FLAME INPUTS.safetensors OUTPUT.safetensors
// run_stage talk|talk-fp32 MODEL INPUTS.safetensors OUTPUT.safetensors
// run_stage clay FLAME INPUTS.safetensors AVATAR.safetensors
// The networks and conversations run on the device that EMBODIEDHEAD_TEST_DEVICE names.

#include <iostream>

#include "api/stages.hpp"
#include "head/clay.hpp"
#include "motion/transformer.hpp"
#include "script/stages.hpp"

using namespace embodiedhead;

namespace {

std::string device_name() {
  const char* name = std::getenv("EMBODIEDHEAD_TEST_DEVICE");
  return name != nullptr ? name : "cpu";
}

nn::Placement placement() { return {at::kFloat, nn::find_device(device_name())}; }

nn::Tensors run_talk(const EngineOptions& options, const Tensor& samples) {
  auto talk = Engine::load(options).start({.size = 256, .pixels = Pixels::rgba});
  talk.speak().push(elements(samples));
  std::vector<Tensor> motion;
  std::vector<Tensor> pictures;
  for (int64_t i = 0; i < samples.numel() / 640; ++i) {
    const Frame frame = i % 10 == 0 ? talk.next_frame() : talk.advance();
    motion.push_back(to_tensor(frame.motion));
    if (i % 10 == 0)
      pictures.push_back(at::tensor(at::ArrayRef(frame.pixels.data(), frame.pixels.size())));
  }
  return {{"output", at::stack(motion)}, {"pictures", at::stack(pictures)}};
}

Tensor run_motion(const ModelFolder& folder, const nn::SafetensorsFile& in, bool training) {
  const auto inputs =
      motion::Inputs{in.read("features", {-1, -1, -1, -1}), in.read("labels", {-1, -1}),
                     in.read("history", {-1, -1, -1}),      in.read("history_labels", {-1, -1}),
                     in.read("reference", {-1, -1}),        in.read("magnitude", {-1, 2})}
          .to(placement().device);
  const Tensor noise = in.read("noise", {-1, -1, -1}).to(placement().device);
  if (const std::string& module = folder.config.torchscript.motion; !module.empty()) {
    return motion::sample(script::Motion({folder.path / module, placement().device}), inputs, noise,
                          4);
  }
  const nn::SafetensorsFile stored(folder.path / kMotionWeights);
  auto weights =
      training ? nn::Weights::trainable(0, placement()) : nn::Weights::load(stored, placement());
  const motion::FlowTransformer model(
      folder.config.motion, {noise.size(2), inputs.features.size(1), inputs.features.size(3)},
      weights);
  for (const auto& [name, tensor] : weights.parameters()) {
    tensor.detach().copy_(stored.read(name, tensor.sizes()));
  }
  return motion::sample(model, inputs, noise, 4);
}

nn::Tensors run(const std::string& stage, const std::string& path, const nn::SafetensorsFile& in) {
  if (stage == "encoder") {
    const Tensor samples = in.read("samples", {-1, -1}).to(placement().device);
    return {{"output", load_encoder(open_model(path), {}, placement())->encode(samples)}};
  }
  if (stage.starts_with("talk")) {
    return run_talk({.model = path,
                     .device = device_name(),
                     .precision = stage == "talk" ? Precision::fastest : Precision::fp32,
                     .warm_up = false},
                    in.read("samples", {-1}));
  }
  if (stage.starts_with("motion"))
    return {{"output", run_motion(open_model(path), in, stage != "motion")}};
  const head::Flame flame(path);
  const head::Rig rig = flame.rig(head::find_layout(stage), in.read("identity", {-1}));
  const Tensor motion = in.read("motion", {-1, -1});
  return {{"output", rig.pose(motion)}, {"inner_lips", flame.inner_lips().pose(rig, motion)}};
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.at(0) == "clay") {
    head::write_avatar(arguments.at(3),
                       *head::clay_avatar(head::Flame(arguments[1]), head::find_layout("flame")));
    return 0;
  }
  nn::write_safetensors(arguments.at(3),
                        run(arguments[0], arguments[1], nn::SafetensorsFile(arguments[2])));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
