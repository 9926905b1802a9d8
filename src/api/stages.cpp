#include "api/stages.hpp"

#include "api/resources.hpp"
#include "base/progress.hpp"
#include "head/flame.hpp"
#include "motion/transformer.hpp"
#include "script/stages.hpp"
#include "speech/denoiser.hpp"
#include "speech/hubert.hpp"

namespace embodiedhead {
namespace {

std::unique_ptr<motion::MotionModel> load_motion(const ModelFolder& model,
                                                 const motion::Ports& ports,
                                                 nn::Placement placement) {
  if (const std::string& module = model.config.torchscript.motion; !module.empty()) {
    return std::make_unique<script::Motion>(script::Module(model.path / module, placement.device));
  }
  auto weights = nn::Weights::load(nn::SafetensorsFile(model.path / kMotionWeights), placement);
  return std::make_unique<motion::FlowTransformer>(model.config.motion, ports, weights);
}

}  // namespace

std::unique_ptr<speech::SpeechEncoder> load_encoder(const ModelFolder& model,
                                                    const EngineOptions& options,
                                                    nn::Placement placement) {
  const EncoderConfig& config = model.config.encoder;
  const std::string& module = model.config.torchscript.encoder;
  if (!module.empty() && options.encoder.empty()) {
    return std::make_unique<script::Encoder>(script::Module(model.path / module, placement.device),
                                             std::ssize(config.layers));
  }
  const auto files = options.encoder.empty() ? locate_encoder(config, model.path, options.progress)
                                             : options.encoder;
  report(options.progress, {"Loading the model", 0, 2});
  return speech::load_hubert(files, config.layers, placement);
}

stream::Animator::Stages load_stages(const ModelFolder& model, const EngineOptions& options,
                                     nn::Placement placement, int threads) {
  const ModelConfig& config = model.config;
  stream::Animator::Stages stages{.coding = config.coding(),
                                  .margins = config.encoder.margins(),
                                  .history_frames = config.motion.history_frames(),
                                  .shape_values = config.motion.shape_values,
                                  .threads = threads,
                                  .device = placement.device,
                                  .listens_by_loudness = config.listens_by_loudness,
                                  .encoder_layers = std::ssize(config.encoder.layers)};
  // A damaged model is refused before its encoder is downloaded.
  if (config.torchscript.motion.empty()) (void)nn::SafetensorsFile(model.path / kMotionWeights);
  nn::within_memory("the model", [&] {
    auto encoder = load_encoder(model, options, placement);
    stages.encoder = config.denoises ? speech::denoising(std::move(encoder)) : std::move(encoder);
    report(options.progress, {"Loading the model", 1, 2});
    const motion::Ports ports{stages.coding.size(), stages.encoder_layers, stages.encoder->width(),
                              stages.coding.regions()};
    stages.model = load_motion(model, ports, placement);
  });
  nn::synchronise(placement.device);  // Lanes do not wait for this thread's stream.
  return stages;
}

head::Appearance load_appearance(const ModelFolder& model, at::Device device) {
  const head::Layout& layout = head::find_layout(model.config.layout);
  if (const std::string& module = model.config.torchscript.renderer; !module.empty()) {
    return script::appearance_of({model.path / module, device}, layout);
  }
  const bool own = !model.path.empty() && std::filesystem::exists(model.path / kModelAvatar);
  require(own || !layout.is_flame(), "this model needs a FLAME avatar; {}", head::kHowToGetFlame);
  const auto folder = own ? model.path : find_resource("default");
  return head::appearance_of(
      std::make_shared<head::Avatar>(head::read_avatar(folder / kModelAvatar)));
}

}  // namespace embodiedhead
