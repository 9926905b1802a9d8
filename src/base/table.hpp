#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace embodiedhead {

/// One line of a text table, split into fields.
struct Row {
  std::string origin;  ///< "file:line", for errors.
  std::vector<std::string> fields;

  /// A field, trimmed and in lower case. Throws if the line is too short.
  [[nodiscard]] const std::string& word(std::size_t column) const;
  /// A finite number, with a decimal point or comma.
  [[nodiscard]] double number(std::size_t column) const;
  /// In a header: the position of a column, in any letter case.
  [[nodiscard]] std::size_t column(std::string name) const;
};

/// Reads lines split by tabs, semicolons, commas or spaces. Blank lines and `#` lines are skipped.
std::vector<Row> read_table(const std::filesystem::path& path);

}  // namespace embodiedhead
