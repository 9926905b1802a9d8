#include "api/model_folder.hpp"
#include "bench/bench.hpp"
#include "commands.hpp"
#include "console.hpp"

namespace embodiedhead::tools {
namespace {

struct Options {
  std::filesystem::path model;
  std::string device = "auto";
  bool json = false;
};

void describe(const Options& options) {
  const auto [folder, config] = open_model(options.model);
  print_sections({{"embodiedhead", {{"version", EMBODIEDHEAD_VERSION}}},
                  {"machine", bench::machine({.device = options.device})},
                  {"model",
                   {{"folder", std::filesystem::canonical(folder).string()},
                    {"layout", config.layout},
                    {"encoder", config.encoder.source},
                    {"encoder_layers", config.encoder.layers},
                    {"torchscript", Json(config.torchscript)},
                    {"blocks", config.motion.blocks},
                    {"width", config.motion.width}}}},
                 options.json);
}

}  // namespace

void add_info(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  auto* command = app.add_subcommand("info", "Show the version, the machine and the model");
  command->footer("Example: embodiedhead info --json");
  command->add_option("--model", options->model, "A model's folder");
  command->add_option("--device", options->device, "auto, cpu, cuda or cuda:N");
  command->add_flag("--json", options->json, "Print JSON");
  command->callback([options] { describe(*options); });
}

}  // namespace embodiedhead::tools
