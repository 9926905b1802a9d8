#pragma once

#include <filesystem>
#include <string>

#include "media/video_writer.hpp"
#include "model_options.hpp"

namespace embodiedhead::tools {

/// The options of every subcommand that runs a head.
struct HeadOptions {
  /// Only a `live` head can use whole windows, since they move speech in time.
  void add_to(CLI::App& command, bool live);

  /// The files that these options name, and that no output may replace.
  [[nodiscard]] std::vector<std::filesystem::path> inputs() const;
  /// From --avatar, which may be a photo, or null.
  [[nodiscard]] std::shared_ptr<const head::Avatar> named_avatar() const;
  /// With that avatar, which may be null. Its pixels are `opaque` unless asked to be transparent.
  [[nodiscard]] ConversationOptions settings(const std::shared_ptr<const head::Avatar>& face,
                                             Pixels opaque) const;
  [[nodiscard]] ConversationOptions for_conversation(Pixels opaque) const;
  [[nodiscard]] media::VideoOptions for_video(int rate, int channels, bool live) const;

  ModelOptions model;
  ConversationOptions conversation;
  std::filesystem::path avatar;
  std::string size = "512";
  std::string background = "#dee3eb";
  bool whole_windows = false;
};

}  // namespace embodiedhead::tools
