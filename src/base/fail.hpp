#pragma once

#include <embodiedhead/error.hpp>

#include <filesystem>
#include <format>
#include <string>
#include <utility>

namespace embodiedhead {

/// Messages quote files and their names, which may be long or hold a terminal's commands.
inline std::string one_line(std::string text) {
  constexpr std::size_t kEachEnd = 490;
  if (text.size() > 2 * kEachEnd) text.replace(kEachEnd, text.size() - 2 * kEachEnd, " ... ");
  for (char& c : text) c = static_cast<unsigned char>(c) < ' ' ? '?' : c;
  return text;
}

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, std::format_string<Args...> text, Args&&... args) {
  throw Error(kind, one_line(std::format(text, std::forward<Args>(args)...)));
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

inline void require_within(const char* name, double value, double least, double most) {
  require(value >= least && value <= most, "{} is {}, but must be from {} to {}", name, value,
          least, most);
}

/// Runs `work` on values from a file, so that whatever it requires of them names that file.
template <typename Work>
decltype(auto) blaming(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid_argument) throw;
    bad_file(path, "{}", error.what());
  }
}

}  // namespace embodiedhead
