#pragma once

#include <filesystem>
#include <memory>
#include <utility>

namespace embodiedhead {

namespace head {
struct Avatar;
}

/// A face. It never changes, so copies and conversations share one.
class Avatar {
 public:
  /// The shipped face.
  Avatar() = default;
  explicit Avatar(std::shared_ptr<const head::Avatar> data) : data_(std::move(data)) {}

  /// Opens a file made by `embodiedhead avatar create`.
  static Avatar load(const std::filesystem::path& path);

 private:
  friend class Engine;
  std::shared_ptr<const head::Avatar> data_;
};

}  // namespace embodiedhead
