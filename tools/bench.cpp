#include "bench/bench.hpp"

#include "commands.hpp"
#include "console.hpp"
#include "head_options.hpp"

namespace embodiedhead::tools {
namespace {

struct Options {
  std::string which;
  int trials = 50;
  bool json = false;
  HeadOptions head;
};

void run(const Options& options) {
  const HeadOptions& head = options.head;
  const ConversationOptions settings = head.for_conversation();
  const auto wanted = [&](const char* name) {
    throw_if_stop_requested();
    return options.which.empty() || options.which == name;
  };
  bench::Figures results{{"machine", bench::machine()}};
  if (wanted("rasteriser")) results["rasteriser"] = bench::rasteriser(settings.size);
  const EngineOptions engine = head.model.for_engine();
  if (wanted("paper")) results["paper"] = bench::paper_motion(engine.threads, engine.precision);
  if (wanted("motion")) results["motion"] = bench::model_motion(engine);
  if (wanted("conversation")) {
    results["conversation"] =
        bench::conversation(head.model.load_engine(/*warm_up=*/true), settings);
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
  command->add_option("CASE", options->which, "Without one, all but latency")
      ->check(CLI::IsMember({"rasteriser", "paper", "motion", "conversation", "latency"}));
  command->add_option("--trials", options->trials, "Of latency")->check(CLI::Range(1, 10000));
  command->add_flag("--json", options->json, "Print JSON");
  options->head.add_to(*command, /*live=*/true);
  command->callback([options] { run(*options); });
}

}  // namespace embodiedhead::tools
