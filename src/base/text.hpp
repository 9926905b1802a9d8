#pragma once

#include <string>
#include <string_view>

namespace embodiedhead {

/// Only ASCII letters change, whatever the host's locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

inline std::string_view trimmed(std::string_view text, std::string_view padding = " \t") {
  const auto first = text.find_first_not_of(padding);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(padding) - first + 1);
}

/// A word as it is compared, however it was typed.
inline std::string plain_word(std::string_view text) { return lower_case(trimmed(text)); }

}  // namespace embodiedhead
