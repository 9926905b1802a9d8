#pragma once

#include <CLI/CLI.hpp>
#include <embodiedhead/embodiedhead.hpp>

namespace embodiedhead::tools {

/// The device that `name` comes to. It logs why "auto" passed over a GPU.
std::string resolve_device(const std::string& name);

/// The options of every subcommand that runs a model.
struct ModelOptions {
  void add_to(CLI::App& command);

  /// With a progress bar.
  [[nodiscard]] EngineOptions for_engine() const;
  [[nodiscard]] Engine load_engine(bool warm_up) const;

  EngineOptions engine;
  std::filesystem::path flame;
  std::uint64_t seed = 0;
  int steps = 4;
  bool fp32 = false;
};

}  // namespace embodiedhead::tools
