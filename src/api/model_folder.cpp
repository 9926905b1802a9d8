#include "api/model_folder.hpp"

#include <algorithm>

#include "api/hub.hpp"
#include "api/resources.hpp"

namespace embodiedhead {

void check_model_config(const ModelConfig& config, const std::filesystem::path& origin) {
  const auto [least, most] =
      std::minmax(config.encoder.context_frames, config.encoder.lookahead_frames);
  if (least < 0 || most > stream::kLongestWindow) {
    bad_file(origin, "context_frames and lookahead_frames run from 0 to {}",
             stream::kLongestWindow);
  }
}

ModelFolder open_model(const std::filesystem::path& named) {
  const auto folder = named.empty() ? find_resource("default") : named;
  const auto path = folder / "model.json";
  const Json json = read_json(path);
  // Before the keys are checked, since a newer format may have new ones.
  if (json.contains("format") && json["format"].is_number() && json["format"] > kModelFormat) {
    bad_file(path, "has format {}, which needs a newer embodiedhead", json["format"].dump());
  }
  auto config = parse_settings<ModelConfig>(json, path);
  check_model_config(config, path);
  const auto& [encoder, motion, renderer] = config.torchscript;
  for (const std::filesystem::path file : {encoder, motion, renderer}) {
    if (!file.empty() && (named.empty() || file != file.filename())) {
      bad_file(path, R"(TorchScript is code, so "{}" must be a file in a folder that you name)",
               file.string());
    }
  }
  return {std::filesystem::absolute(folder), config};
}

std::filesystem::path locate_encoder(const EncoderConfig& config, const std::filesystem::path& base,
                                     const ProgressCallback& progress) {
  require(!config.source.empty(), "the encoder has no source");
  if (std::filesystem::is_directory(base / config.source)) return base / config.source;
  for (const char* file : {"config.json", "preprocessor_config.json", "model.safetensors"}) {
    require(config.sha256.contains(file),
            "the encoder {} is not a folder, and has no sha256 for {}; download it yourself, and "
            "name its folder with --encoder",
            config.source, file);
  }
  if constexpr (kDownloads) return fetch({config.source, config.sha256}, progress);
  fail(ErrorKind::download, "this build cannot download {}; name a folder of its files",
       config.source);
}

}  // namespace embodiedhead
