#include <spdlog/spdlog.h>

#include <embodiedhead/limits.hpp>

#include <iostream>

#include "base/workers.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "model_options.hpp"
#include "train/trainer.hpp"

namespace embodiedhead::tools {
namespace {

void print(const train::Report& report) {
  nlohmann::ordered_json line{{"step", report.step}, {"training_loss", report.training_loss}};
  if (!report.correlations.empty()) line["validation_loss"] = report.validation_loss;
  for (const auto& [name, value] : report.correlations) {
    line["correlation"][name] = std::round(value * 1000) / 1000;
  }
  std::cout << line.dump() << '\n' << std::flush;
}

void run_training(train::Run run) {
  auto& folders = run.folders;
  if (folders.data.empty()) folders.data = run.recipe.parent_path();
  if (folders.prepared.empty()) folders.prepared = folders.data;
  if (folders.cache.empty()) folders.cache = run.output;
  run.device = resolve_device(run.device);
  run.progress = show_progress();
  run.report = print;
  run.scores = [](const nlohmann::ordered_json& line) { std::cout << line.dump() << '\n'; };
  run.warn = [](const std::string& warning) { spdlog::warn("{}", warning); };
  train::train(run);
}

}  // namespace

void add_train(CLI::App& app) {
  const auto run = std::make_shared<train::Run>();
  run->threads = available_cores();
  auto* command = app.add_subcommand("train", "Train a motion model, or resume its training");
  command->footer("Example: embodiedhead train recipe.json --data recordings -o my-model");
  command->add_option("RECIPE", run->recipe, "A JSON recipe")->required();
  command->add_option("-o,--output", run->output, "The model's folder")->required();
  command->add_option("--data", run->folders.data, "Recordings; by default beside the recipe");
  command->add_option("--prepared", run->folders.prepared,
                      "Tracked motion and phone times; by default with the recordings");
  command->add_option("--cache", run->folders.cache, "Features; by default in the model's folder");
  command->add_option("--encoder", run->encoder, "A folder, in place of the recipe's encoder");
  command->add_option("--start", run->start, "A model to begin from");
  command->add_option("--score", run->scored_steps, "At the end, score it with these Euler steps")
      ->delimiter(',')
      ->check(CLI::Range(1, kMostSteps));
  command->add_option("--expressiveness", run->expressiveness, "For the scores")
      ->check(CLI::Range(kLeastExpressive, kMostExpressive));
  command->add_option("--device", run->device, "auto, cpu, cuda or cuda:N");
  command->add_option("--threads", run->threads, "Cores to use")
      ->check(CLI::Range(1, kMostThreads));
  command->callback([run] { run_training(*run); });
}

}  // namespace embodiedhead::tools
