// run_stage encoder|motion|motion-in-training MODEL INPUTS.safetensors OUTPUT.safetensors
// run_stage flame|dualtalk FLAME INPUTS.safetensors OUTPUT.safetensors

#include <iostream>

#include "api/stages.hpp"
#include "head/flame.hpp"
#include "motion/transformer.hpp"
#include "script/stages.hpp"

using namespace embodiedhead;

namespace {

Tensor run_motion(const ModelFolder& folder, const nn::SafetensorsFile& in, bool training) {
  const motion::Inputs inputs{
      in.read("features", {-1, -1, -1, -1}), in.read("labels", {-1, -1}),
      in.read("history", {-1, -1, -1}),      in.read("history_labels", {-1, -1}),
      in.read("reference", {-1, -1}),        in.read("magnitude", {-1, 2})};
  const Tensor noise = in.read("noise", {-1, -1, -1});
  if (const std::string& module = folder.config.torchscript.motion; !module.empty()) {
    return motion::sample(script::Motion({folder.path / module, at::kCPU}), inputs, noise, 4);
  }
  const nn::SafetensorsFile stored(folder.path / kMotionWeights);
  auto weights = training ? nn::Weights::trainable(0, {}) : nn::Weights::load(stored, {});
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
    return {
        {"output", load_encoder(open_model(path), {}, {})->encode(in.read("samples", {-1, -1}))}};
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
  nn::write_safetensors(arguments.at(3),
                        run(arguments[0], arguments[1], nn::SafetensorsFile(arguments[2])));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
