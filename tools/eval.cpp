#include <format>
#include <iostream>

#include "commands.hpp"
#include "eval/tables.hpp"
#include "eval/videos.hpp"
#include "model_options.hpp"

namespace embodiedhead::tools {
namespace {

struct Options {
  eval::Evaluation evaluation;
  std::filesystem::path videos;
  std::filesystem::path lpips;
  bool json = false;
  ModelOptions model;
};

void score_motion(const Options& options) {
  eval::Evaluation evaluation = options.evaluation;
  evaluation.flame = options.model.flame;
  evaluation.model = options.model.for_engine();
  evaluation.steps = options.model.steps;
  evaluation.seed = options.model.seed;
  const eval::Results results = eval::evaluate(evaluation);
  evaluation.model.progress = {};  // Takes the bar off the screen.
  const auto split = std::filesystem::canonical(evaluation.split).filename().string();
  std::cout << (options.json ? results.dump() + "\n" : eval::as_tables(results, split));
}

void score_videos(const Options& options) {
  const eval::Results results = eval::compare_videos(options.evaluation.split, options.videos,
                                                     options.lpips, options.model.for_engine());
  if (options.json) {
    std::cout << results.dump() << '\n';
    return;
  }
  const auto number = [&](const char* name) { return results[name].get<double>(); };
  std::cout << std::format(
      "{} videos\nPSNR   {:.2f}\nSSIM   {:.3f}\nLPIPS  {}\n", number("videos"), number("psnr"),
      number("ssim"),
      options.lpips.empty() ? "needs --lpips" : std::format("{:.3f}", number("lpips")));
  for (const auto& [name, reason] : results["skipped"].items()) {
    std::cout << std::format("Skipped {}: {}.\n", name, reason.get<std::string>());
  }
}

}  // namespace

void add_eval(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  auto& evaluation = options->evaluation;
  auto* command = app.add_subcommand("eval", "Score a model or predictions on DualTalk, or videos");
  command->footer(
      "Example: embodiedhead eval DualTalk/test --model my-model --flame flame.safetensors");
  command->add_option("SPLIT_DIR", evaluation.split, "The truth: DualTalk's test or ood, or videos")
      ->required();
  auto* given = command->add_option("--predictions", evaluation.predictions,
                                    "Score these .npy files, not a model");
  auto* saved = command
                    ->add_option("--save-predictions", evaluation.save_predictions,
                                 "Write the first seed's as .npy")
                    ->excludes(given);
  command->add_option("--seeds", evaluation.seeds, "How many to run")->check(CLI::Range(1, 100));
  auto* videos =
      command->add_option("--videos", options->videos, "Compare these with the videos in SPLIT_DIR")
          ->excludes(given, saved);
  command->add_option("--lpips", options->lpips, "A module from scripts/export_lpips.py")
      ->needs(videos);
  command->add_flag("--json", options->json, "Print JSON, with unscaled values");
  options->model.add_to(*command);
  command->callback(
      [options] { (options->videos.empty() ? score_motion : score_videos)(*options); });
}

}  // namespace embodiedhead::tools
