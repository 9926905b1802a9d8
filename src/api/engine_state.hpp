#pragma once

#include <mutex>
#include <optional>

#include "api/stages.hpp"
#include "api/studio.hpp"
#include "stream/window_queue.hpp"

namespace embodiedhead::detail {

struct EngineState {
  /// `batched` is the GPU's way of working, which tests also ask of the CPU.
  EngineState(stream::Animator::Stages stages, int threads, bool batched);

  /// Read at first use.
  head::Appearance default_appearance();

  stream::Animator animator;
  std::vector<std::string> motion_names;
  ModelFolder model;
  Device device;
  bool warm = false;
  std::mutex mutex;
  std::optional<head::Appearance> appearance;
  std::unique_ptr<Studio> studio;  ///< Null unless batched.
  stream::WindowQueue windows;
  Workers workers;  ///< Last, so that they stop before anything that they use goes.
};

}  // namespace embodiedhead::detail
