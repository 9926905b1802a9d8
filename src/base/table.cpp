#include "base/table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <ranges>
#include <string_view>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace embodiedhead {
namespace {

constexpr std::size_t kLongestLine = 65536;

/// A spreadsheet's failed cell also starts with #, and must not pass for one.
bool is_comment(std::string_view line) {
  const auto opens = [&](const char* error) { return line.starts_with(error); };
  const auto errors = {"#n/a", "#ref!", "#div/0!", "#value!", "#name?", "#num!", "#null!"};
  if (line.starts_with("sep=")) return true;  // Excel's hint.
  return line.starts_with('#') && std::ranges::none_of(errors, opens);
}

char separator_of(std::string_view line) {
  for (const char separator : {'\t', ';'}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  // In "0,5 1,5 speak" the commas are decimal marks: the last field follows a space alone.
  const auto last = line.find_last_of(", ");
  if (last == std::string_view::npos) return ',';
  return line[line.find_last_not_of(' ', last)] == ',' ? ',' : ' ';
}

std::vector<std::string> fields_of(std::string_view line) {
  const char separator = separator_of(line);
  std::vector<std::string> fields;
  bool quoted = false;
  for (std::size_t first = 0, i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') quoted = !quoted;
    if (i < line.size() && (quoted || line[i] != separator)) continue;
    const auto field = trimmed(line.substr(first, i - first), " \"");
    if (!field.empty() || separator != ' ') fields.emplace_back(field);
    first = i + 1;
  }
  return fields;
}

}  // namespace

const std::string& Row::word(std::size_t column) const {
  if (column >= fields.size()) {
    bad_file(origin, "expected at least {} fields, found {}", column + 1, fields.size());
  }
  return fields[column];
}

double Row::number(std::size_t column) const {
  std::string text = word(column);
  std::ranges::replace(text, ',', '.');
  double value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(&text[text.starts_with('+') ? 1 : 0], last, value);
  const bool fits = std::abs(value) <= std::numeric_limits<float>::max();
  if (error != std::errc{} || end != last || !fits) {
    bad_file(origin, R"("{}" is not a number)", word(column));
  }
  return value;
}

double Row::seconds(std::size_t column) const {
  const double time = number(column);
  if (time < 0 || time > 3600 * kLongestHours) {
    bad_file(origin, "times are in seconds, from 0 to {} hours, and {} is not", kLongestHours,
             word(column));
  }
  return time;
}

std::size_t Row::column(std::string_view name) const {
  const auto found = std::ranges::find(fields, lower_case(name));
  if (found == fields.end()) bad_file(origin, R"(no column "{}")", name);
  return static_cast<std::size_t>(found - fields.begin());
}

Table::Table(std::filesystem::path path) : path_(std::move(path)), stream_(open_input(path_)) {
  if (std::filesystem::is_regular_file(path_))
    check_size(std::filesystem::file_size(path_), kLargestFile, path_);
}

/// A line ends at CR, LF or both.
bool Table::read_line(std::string& line) {
  line.clear();
  std::streambuf& bytes = *stream_.rdbuf();
  int byte = 0;
  while ((byte = bytes.sbumpc()) != EOF && byte != '\n' && byte != '\r') {
    if (line.size() == kLongestLine) bad_file(path_, "is not a table: a line is over 64 KiB");
    line += static_cast<char>(byte);
  }
  if (byte == '\r' && bytes.sgetc() == '\n') bytes.sbumpc();
  ++lines_;
  check_size(bytes_ += line.size() + 1, kLargestFile, path_);
  return byte != EOF || !line.empty();
}

std::optional<Row> Table::next() {
  for (std::string whole; read_line(whole);) {
    const std::string line = plain_word(as_text(whole, path_));
    if (is_comment(line)) continue;
    Row row{std::format("{}:{}", path_.string(), lines_), fields_of(line)};
    const auto empty_from = [&](std::size_t first) {
      return std::ranges::all_of(std::views::drop(row.fields, first), &std::string::empty);
    };
    if (empty_from(0)) continue;
    // As when decimal commas stand unquoted between commas.
    if (columns_ && !empty_from(*columns_))
      bad_file(row.origin, "has {} fields, but the header has {}", row.fields.size(), *columns_);
    return row;
  }
  return {};
}

Row Table::header() {
  auto names = next();
  if (!names) bad_file(path_, "is empty");
  columns_ = names->fields.size();
  return std::move(*names);
}

}  // namespace embodiedhead
