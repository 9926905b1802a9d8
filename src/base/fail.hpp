#pragma once

#include <embodiedhead/error.hpp>

#include <filesystem>
#include <format>
#include <utility>

namespace embodiedhead {

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, std::format_string<Args...> text, Args&&... args) {
  throw Error(kind, std::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void bad_file(const std::filesystem::path& path, std::format_string<Args...> text,
                           Args&&... args) {
  fail(ErrorKind::bad_file, "{}: {}", path.string(),
       std::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void require(bool condition, std::format_string<Args...> text, Args&&... args) {
  if (!condition) fail(ErrorKind::invalid_argument, text, std::forward<Args>(args)...);
}

}  // namespace embodiedhead
