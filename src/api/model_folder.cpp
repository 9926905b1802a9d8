#include "api/model_folder.hpp"

#include "api/hub.hpp"
#include "api/resources.hpp"
#include "base/text.hpp"

namespace embodiedhead {

void settle(ModelConfig& config, const std::filesystem::path& origin) {
  blaming(origin, [&] {
    const EncoderConfig& encoder = config.encoder;
    require_within("format", config.format, 1, kModelFormat);
    require_within("context_frames", static_cast<double>(encoder.context_frames), 0,
                   stream::kLongestWindow);
    require_within("lookahead_frames", static_cast<double>(encoder.lookahead_frames), 0,
                   stream::kLongestWindow);
    require_within("the number of layers", static_cast<double>(encoder.layers.size()), 1, 256);
    config.motion.check_sizes();
    if (config.torchscript.motion.empty()) config.motion.check_transformer();
    config.layout = config.coding().layout().name;
  });
  for (auto& [name, hash] : config.encoder.sha256) hash = plain_word(hash);
}

ModelFolder open_model(const std::filesystem::path& named) {
  const auto folder = named.empty() ? find_resource("default") : named;
  const auto path = folder / "model.json";
  const Json json = with_plain_keys(read_json(path), path);
  // Before the keys are checked, since a newer format may have new ones.
  if (json.contains("format") && json["format"].is_number() && json["format"] > kModelFormat) {
    bad_file(path, "has format {}, which needs a newer embodiedhead", json["format"].dump());
  }
  auto config = parse_settings<ModelConfig>(json, path);
  settle(config, path);
  const auto& [encoder, motion, renderer] = config.torchscript;
  for (const std::filesystem::path file : {encoder, motion, renderer}) {
    if (!file.empty() && (named.empty() || file != file.filename())) {
      bad_file(path, R"(TorchScript is code, so "{}" must be a file in a folder that you name)",
               file.string());
    }
  }
  return {std::filesystem::absolute(folder), config};
}

std::filesystem::path local_encoder(const std::string& source, const std::filesystem::path& base) {
  std::error_code missing;
  return std::filesystem::is_directory(base / source, missing) ? base / source : "";
}

std::filesystem::path locate_encoder(const EncoderConfig& config, const std::filesystem::path& base,
                                     const ProgressCallback& progress) {
  require(!config.source.empty(), "the encoder has no source");
  if (auto local = local_encoder(config.source, base); !local.empty()) return local;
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
