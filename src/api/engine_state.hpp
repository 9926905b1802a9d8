#pragma once

#include <mutex>

#include "base/workers.hpp"
#include "head/avatar.hpp"
#include "stream/animator.hpp"

namespace embodiedhead::detail {

struct EngineState {
  EngineState(stream::Animator::Stages stages, int threads);

  /// The model's own avatar if it has one, and otherwise the shipped one. Read at first use.
  std::shared_ptr<const head::Avatar> default_avatar();

  stream::Animator animator;
  std::vector<std::string> motion_names;
  std::filesystem::path folder;
  std::mutex mutex;
  std::shared_ptr<const head::Avatar> avatar;
  Workers workers;  ///< Last, so that they stop before anything that they use goes.
};

}  // namespace embodiedhead::detail
