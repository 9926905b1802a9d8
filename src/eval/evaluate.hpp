#pragma once

#include <embodiedhead/engine.hpp>
#include <nlohmann/json.hpp>

#include <filesystem>

namespace embodiedhead::eval {

/// docs/paper.md describes its keys.
using Results = nlohmann::ordered_json;

struct Evaluation {
  std::filesystem::path split;
  std::filesystem::path flame;
  std::filesystem::path predictions;  ///< Without them, the model is run.
  std::filesystem::path save_predictions;
  EngineOptions model;  ///< Its threads and progress serve the whole evaluation.
  int steps = 4;
  std::uint64_t seed = 0;  ///< The first.
  int seeds = 3;
};

/// Scores a split in DualTalk's form, clip by clip, and averages the clips.
Results evaluate(const Evaluation& evaluation);

}  // namespace embodiedhead::eval
