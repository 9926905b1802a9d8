#include "api/model_folder.hpp"

#include <algorithm>

#include "api/hub.hpp"

namespace embodiedhead {

void check_model_config(const ModelConfig& config, const std::filesystem::path& origin) {
  const auto [least, most] =
      std::minmax(config.encoder.context_frames, config.encoder.lookahead_frames);
  if (least < 0 || most > stream::kLongestWindow) {
    bad_file(origin, "context_frames and lookahead_frames run from 0 to {}",
             stream::kLongestWindow);
  }
}

ModelConfig read_model_config(const std::filesystem::path& folder) {
  const auto path = folder / "model.json";
  const Json json = read_json(path);
  // Before the keys are checked, since a newer format may have new ones.
  if (json.contains("format") && json["format"].is_number() && json["format"] > kModelFormat) {
    bad_file(path, "has format {}, which needs a newer embodiedhead", json["format"].dump());
  }
  auto config = parse_settings<ModelConfig>(json, path);
  check_model_config(config, path);
  return config;
}

std::filesystem::path locate_encoder(const EncoderConfig& config, const std::filesystem::path& base,
                                     const ProgressCallback& progress) {
  require(!config.source.empty(), "the encoder has no source");
  if (std::filesystem::is_directory(base / config.source)) return base / config.source;
  for (const char* file : {"config.json", "preprocessor_config.json", "model.safetensors"}) {
    require(config.sha256.contains(file),
            R"(the encoder "{}" is not a folder, and downloading it needs the sha256 of {})",
            config.source, file);
  }
  return fetch({config.source, config.sha256}, progress);
}

}  // namespace embodiedhead
