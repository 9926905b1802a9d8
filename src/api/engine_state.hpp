#pragma once

#include <mutex>
#include <optional>

#include "api/stages.hpp"
#include "base/workers.hpp"

namespace embodiedhead::detail {

struct EngineState {
  EngineState(stream::Animator::Stages stages, int threads);

  /// Read at first use.
  head::Appearance default_appearance();

  stream::Animator animator;
  std::vector<std::string> motion_names;
  ModelFolder model;
  std::string device;
  std::mutex mutex;
  std::optional<head::Appearance> appearance;
  Workers workers;  ///< Last, so that they stop before anything that they use goes.
};

}  // namespace embodiedhead::detail
