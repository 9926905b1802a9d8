#include "model_options.hpp"

#include <spdlog/spdlog.h>

#include "api/device.hpp"
#include "base/workers.hpp"
#include "console.hpp"
#include "nn/cuda.hpp"

namespace embodiedhead::tools {

std::string resolve_device(const std::string& name) {
  const Device device = choose_device(name).description;
  // A build without CUDA was never meant for a GPU.
  if (nn::cuda::kBuilt && !device.why_not_gpu.empty()) {
    spdlog::warn("using the CPU, not {}", device.why_not_gpu);
  }
  return device.name;
}

void ModelOptions::add_to(CLI::App& command) {
  engine.threads = available_cores();
  auto& group = *command.add_option_group("MODEL");
  group.add_option("--model", engine.model, "A model's folder");
  group.add_option("--encoder", engine.encoder, "A folder of the speech encoder's files");
  group.add_option("--flame", flame, "FLAME, from scripts/convert_flame.py");
  group.add_option("--steps", steps, "Euler steps")->check(CLI::Range(1, kMostSteps));
  group.add_option("--seed", seed, "Another seed moves the head differently");
  group.add_option("--device", engine.device, "auto, cpu, cuda or cuda:N");
  group.add_option("--threads", engine.threads, "Cores to use")->check(CLI::Range(1, kMostThreads));
  group.add_flag("--fp32", fp32, "Full precision, even where less is quicker");
  command.parse_complete_callback([this] { engine.device = resolve_device(engine.device); });
}

EngineOptions ModelOptions::for_engine() const {
  EngineOptions options = engine;
  options.precision = fp32 ? Precision::fp32 : Precision::fastest;
  options.progress = show_progress();
  return options;
}

Engine ModelOptions::load_engine(bool warm_up) const {
  EngineOptions options = for_engine();
  options.warm_up = warm_up;
  return Engine::load(options);
}

}  // namespace embodiedhead::tools
