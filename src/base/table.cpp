#include "base/table.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ranges>
#include <sstream>
#include <string_view>

#include "base/fail.hpp"
#include "base/files.hpp"

namespace embodiedhead {
namespace {

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string_view trimmed(std::string_view text, std::string_view padding) {
  const auto first = text.find_first_not_of(padding);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(padding) - first + 1);
}

/// A spreadsheet's failed cell also starts with #, and must not pass for one.
bool is_comment(std::string_view line) {
  const auto opens = [&](const char* error) { return line.starts_with(error); };
  const auto errors = {"#n/a", "#ref!", "#div/0!", "#value!", "#name?", "#num!", "#null!"};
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
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc{} || end != last || !std::isfinite(value)) {
    bad_file(origin, R"("{}" is not a number)", word(column));
  }
  return value;
}

std::size_t Row::column(std::string name) const {
  const auto found = std::ranges::find(fields, lower_case(name));
  if (found == fields.end()) bad_file(origin, R"(no column "{}")", std::move(name));
  return static_cast<std::size_t>(found - fields.begin());
}

std::vector<Row> read_table(const std::filesystem::path& path) {
  std::string text = read_text(path);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  std::istringstream lines(lower_case(std::move(text)));
  std::vector<Row> rows;
  int number = 0;
  for (std::string whole; std::getline(lines, whole);) {
    ++number;
    const auto line = trimmed(whole, " \t\r");
    if (trimmed(line, ",; \t").empty() || is_comment(line)) continue;
    Row row{.origin = std::format("{}:{}", path.string(), number), .fields = {}};
    const char separator = separator_of(line);
    for (const auto part : std::views::split(line, separator)) {
      const auto field = trimmed({part.begin(), part.end()}, " \"");
      if (!field.empty() || separator != ' ') row.fields.emplace_back(field);
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace embodiedhead
