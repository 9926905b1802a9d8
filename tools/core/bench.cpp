// embodiedhead_core_bench DEVICE MODEL [motion | fp32 | conversation | CROWD_SIZE]...
// `embodiedhead bench`, for a build of the core alone. It prints JSON.

#include "bench/bench.hpp"

#include <iostream>
#include <optional>

using namespace embodiedhead;

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const EngineOptions options{.model = arguments.at(1), .device = arguments[0], .threads = 4};
  bench::Figures results{{"machine", bench::machine(options)}};
  std::optional<Engine> engine;
  for (const std::string& name : std::span(arguments).subspan(2)) {
    if (name == "motion" || name == "fp32") {
      EngineOptions exact = options;
      exact.precision = Precision::fp32;
      results[name] = bench::model_motion(name == "fp32" ? exact : options);
      continue;
    }
    const Engine& loaded = engine ? *engine : engine.emplace(Engine::load(options));
    if (name == "conversation") {
      results[name] = bench::conversation(loaded, {});
    } else {
      results["crowds"].push_back(bench::crowd(loaded, {}, std::stoi(name)));
    }
  }
  std::cout << results.dump() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
