#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace embodiedhead {

struct Progress {
  std::string_view task;  ///< Such as "Downloading the speech encoder".
  std::int64_t done = 0;
  std::int64_t total = 0;  ///< 0 while unknown.
};

/// Return false to cancel. The work then throws an `Error` of kind `cancelled`.
using ProgressCallback = std::function<bool(const Progress&)>;

}  // namespace embodiedhead
