#pragma once

#include <CLI/CLI.hpp>
#include <embodiedhead/embodiedhead.hpp>

#include <filesystem>
#include <string>

namespace embodiedhead::tools {

/// The options of every subcommand that runs a head.
struct HeadOptions {
  void add_to(CLI::App& command);

  /// Reads the avatar, or makes one if it is a photo.
  [[nodiscard]] ConversationOptions for_conversation() const;
  [[nodiscard]] Precision precision() const { return fp32 ? Precision::fp32 : Precision::fastest; }
  [[nodiscard]] Engine load_engine(bool warm_up) const;

  EngineOptions engine;
  ConversationOptions conversation;
  std::filesystem::path avatar;
  std::string background = "#dee3eb";
  std::string device = "auto";
  bool fp32 = false;
  bool whole_windows = false;
};

}  // namespace embodiedhead::tools
