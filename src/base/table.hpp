#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

namespace embodiedhead {

inline constexpr int kLongestHours = 4;  ///< Of the times in a table of motion or phones.

/// One line of a text table, split into fields.
struct Row {
  std::string origin;  ///< "file:line", for errors.
  std::vector<std::string> fields;

  /// A field, trimmed and in lower case. Throws if the line is too short.
  [[nodiscard]] const std::string& word(std::size_t column) const;
  /// A number that a float can hold, with a decimal point or comma.
  [[nodiscard]] double number(std::size_t column) const;
  /// The same, as a time of up to `kLongestHours`.
  [[nodiscard]] double seconds(std::size_t column) const;
  /// In a header: the position of a column, in any letter case.
  [[nodiscard]] std::size_t column(std::string_view name) const;
};

/// Reads lines split by tabs, semicolons, commas or spaces. Blank lines and `#` lines are skipped.
class Table {
 public:
  explicit Table(std::filesystem::path path);

  std::optional<Row> next();
  /// The next row, as the names of the columns. No later row may then have more fields.
  Row header();

 private:
  bool read_line(std::string& line);

  std::filesystem::path path_;
  std::ifstream stream_;
  std::int64_t lines_ = 0;
  std::uintmax_t bytes_ = 0;
  std::optional<std::size_t> columns_;
};

}  // namespace embodiedhead
