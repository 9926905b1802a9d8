// run_stage encoder|motion|motion-in-training MODEL INPUTS.safetensors OUTPUT.safetensors

#include <iostream>

#include "api/model_folder.hpp"
#include "motion/coding.hpp"
#include "motion/transformer.hpp"
#include "speech/hubert.hpp"

using namespace embodiedhead;

namespace {

Tensor run_motion(const std::filesystem::path& folder, const nn::SafetensorsFile& in,
                  bool training) {
  const ModelConfig config = read_model_config(folder);
  const motion::Inputs inputs{
      in.read("features", {-1, -1, -1, -1}), in.read("labels", {-1, -1}),
      in.read("history", {-1, -1, -1}),      in.read("history_labels", {-1, -1}),
      in.read("reference", {-1, -1}),        in.read("magnitude", {-1, 2})};
  const nn::SafetensorsFile stored(folder / kMotionWeights);
  auto weights =
      training ? nn::Weights::trainable(0, at::kFloat) : nn::Weights::load(stored, at::kFloat);
  const motion::Coding coding(head::find_layout(config.layout), config.motion.codes);
  const motion::FlowTransformer model(
      config.motion, {coding.size(), inputs.features.size(1), inputs.features.size(3)}, weights);
  for (const auto& [name, tensor] : weights.parameters())
    tensor.detach().copy_(stored.read(name, tensor.sizes()));
  return motion::sample(model, inputs, in.read("noise", {-1, -1, -1}), 4);
}

Tensor run_encoder(const std::filesystem::path& folder, const nn::SafetensorsFile& in) {
  const EncoderConfig config = read_model_config(folder).encoder;
  return speech::load_hubert(locate_encoder(config, folder, {}), config.layers, at::kFloat)
      ->encode(in.read("samples", {-1, -1}));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const std::string& stage = arguments.at(0);
  const nn::SafetensorsFile inputs(arguments.at(2));
  const Tensor output = stage == "encoder" ? run_encoder(arguments[1], inputs)
                                           : run_motion(arguments[1], inputs, stage != "motion");
  nn::write_safetensors(arguments.at(3), {{"output", output}});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
