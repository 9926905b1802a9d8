#pragma once

#include <embodiedhead/progress.hpp>

#include "base/fail.hpp"

namespace embodiedhead {

/// Tells `callback`, if there is one, and throws if it asks to stop.
inline void report(const ProgressCallback& callback, const Progress& progress) {
  if (callback && !callback(progress)) fail(ErrorKind::cancelled, "{}: cancelled", progress.task);
}

}  // namespace embodiedhead
