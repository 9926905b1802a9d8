#include "base/json.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace embodiedhead {
namespace {

constexpr int kDeepestJson = 32;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string nearest_key(const Json& object, std::string_view word) {
  std::vector<std::string> keys;
  for (const auto& item : object.items()) keys.push_back(item.key());
  return std::ranges::min(keys, {}, [&](const auto& key) { return edit_distance(word, key); });
}

}  // namespace

Json parse_json(std::string_view text, const std::filesystem::path& origin) {
  const auto limit_depth = [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > kDeepestJson) bad_file(origin, "JSON is nested more than {} deep", kDeepestJson);
    return true;
  };
  try {
    return Json::parse(text, limit_depth, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    bad_file(origin, "{}", error.what());
  }
}

Json read_json(const std::filesystem::path& path) { return parse_json(read_text(path), path); }

void reject_unknown_keys(const Json& given, const Json& known,
                         const std::filesystem::path& origin) {
  if (given.is_array() && known.is_array()) {
    for (std::size_t i = 0; i < std::min(given.size(), known.size()); ++i) {
      reject_unknown_keys(given[i], known[i], origin);
    }
  }
  if (!given.is_object()) return;
  for (const auto& [key, value] : given.items()) {
    if (!known.contains(key)) {
      bad_file(origin, R"(unknown key "{}"; did you mean "{}"?)", key, nearest_key(known, key));
    }
    reject_unknown_keys(value, known[key], origin);
  }
}

}  // namespace embodiedhead
