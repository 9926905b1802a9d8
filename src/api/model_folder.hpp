#pragma once

#include <embodiedhead/progress.hpp>

#include <filesystem>
#include <map>

#include "motion/coding.hpp"
#include "stream/scheduler.hpp"

namespace embodiedhead {

inline constexpr int kModelFormat = 1;
inline constexpr auto kModelAvatar = "avatar.safetensors";
inline constexpr auto kMotionWeights = "motion.safetensors";

struct EncoderConfig {
  /// A folder, relative to the model's, or else a Hugging Face repository.
  std::string source;
  std::map<std::string, std::string> sha256;  ///< Of the repository's three files.
  std::vector<std::int64_t> layers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  std::int64_t context_frames = 0;
  std::int64_t lookahead_frames = 0;

  [[nodiscard]] stream::Margins margins() const { return {context_frames, lookahead_frames}; }
};
EMBODIEDHEAD_SETTINGS(EncoderConfig, source, sha256, layers, context_frames, lookahead_frames)

/// The names of TorchScript files in the model's folder. A stage with none is native.
struct ScriptConfig {
  std::string encoder;
  std::string motion;
  std::string renderer;
};
EMBODIEDHEAD_SETTINGS(ScriptConfig, encoder, motion, renderer)

/// The contents of model.json.
struct ModelConfig {
  int format = kModelFormat;
  std::string layout = "arkit";
  EncoderConfig encoder;
  motion::MotionConfig motion;
  ScriptConfig torchscript;
  /// Whether listening frames are given the sound's loudness in place of the encoder's features.
  bool listens_by_loudness = false;
  bool denoises = false;  ///< Whether steady noise is filtered out before the encoder, in serving.

  [[nodiscard]] motion::Coding coding() const {
    return {head::find_layout(layout), motion.codes, motion.scales};
  }
};
EMBODIEDHEAD_SETTINGS(ModelConfig, format, layout, encoder, motion, torchscript,
                      listens_by_loudness, denoises)

struct ModelFolder {
  std::filesystem::path path;
  ModelConfig config;
};

/// Throws unless the settings make sense, and spells their words in one way.
void settle(ModelConfig& config, const std::filesystem::path& origin);
/// Opens the folder that the user named or, if `named` is empty, the shipped model.
ModelFolder open_model(const std::filesystem::path& named);

/// The folder of the encoder's files, downloading them if need be.
std::filesystem::path locate_encoder(const EncoderConfig& config, const std::filesystem::path& base,
                                     const ProgressCallback& progress);

/// The folder that an encoder's `source` names, seen from `base`. Empty if there is none.
std::filesystem::path local_encoder(const std::string& source, const std::filesystem::path& base);

}  // namespace embodiedhead
