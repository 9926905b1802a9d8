#include "bench/bench.hpp"

#include "commands.hpp"
#include "console.hpp"
#include "head_options.hpp"
#include "signals.hpp"

namespace embodiedhead::tools {
namespace {

struct Options {
  std::string which;
  int trials = 50;
  int conversations = 100;
  bool json = false;
  HeadOptions head;
};

void run(const Options& options) {
  const HeadOptions& head = options.head;
  const ConversationOptions settings = head.for_conversation(Pixels::rgb);
  const auto wanted = [&](const char* name) {
    throw_if_stop_requested();
    return options.which.empty() || options.which == name;
  };
  const EngineOptions engine = head.model.for_engine();
  bench::Figures results{{"machine", bench::machine(engine)}};
  if (wanted("rasteriser")) results["rasteriser"] = bench::rasteriser(settings.size);
  if (wanted("paper")) results["paper"] = bench::paper_motion(engine);
  if (wanted("motion")) results["motion"] = bench::model_motion(engine);
  if (wanted("conversation")) {
    results["conversation"] =
        bench::conversation(head.model.load_engine(/*warm_up=*/true), settings);
  }
  if (options.which == "crowd") {
    results["crowd"] =
        bench::crowd(head.model.load_engine(/*warm_up=*/true), settings, options.conversations);
  }
  if (options.which == "latency") {
    results["latency"] = bench::latency(head.model.load_engine(/*warm_up=*/true), settings,
                                        options.trials, show_progress());
  }
  print_sections(results, options.json);
}

}  // namespace

void add_bench(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  auto* command = app.add_subcommand("bench", "Time the stages on this machine");
  command->footer("Example: embodiedhead bench rasteriser --json");
  command->add_option("CASE", options->which, "Without one, all but crowd and latency")
      ->check(CLI::IsMember({"rasteriser", "paper", "motion", "conversation", "crowd", "latency"}));
  command->add_option("--trials", options->trials, "Of latency")->check(CLI::Range(1, 10000));
  command->add_option("--conversations", options->conversations, "In the crowd")
      ->check(CLI::Range(1, 2000));
  command->add_flag("--json", options->json, "Print JSON");
  options->head.add_to(*command, /*live=*/true);
  command->callback([options] { run(*options); });
}

}  // namespace embodiedhead::tools
