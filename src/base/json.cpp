#include "base/json.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace embodiedhead {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDeepestJson = 32;

[[noreturn]] void given_twice(const std::string& key, const fs::path& origin) {
  bad_file(origin, R"(the key "{}" is given twice)", key);
}

/// Checks a text before anything is built from it. The parser's own callback could, but takes time
/// in the square of a list's length.
class Proofreader final : public Json::json_sax_t {
 public:
  explicit Proofreader(fs::path origin) : origin_(std::move(origin)) {}

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_array(std::size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }

  bool start_object(std::size_t) override {
    if (keys_.size() == kDeepestJson)
      bad_file(origin_, "JSON is nested more than {} deep", kDeepestJson);
    keys_.emplace_back();
    return true;
  }
  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) given_twice(name, origin_);
    return true;
  }
  bool end_object() override {
    keys_.pop_back();
    return true;
  }
  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    bad_file(origin_, "{}", cause_of(error));
  }

 private:
  fs::path origin_;
  std::vector<std::set<std::string>> keys_;  ///< Of each level that is open.
};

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
  return std::ranges::min(keys, {},
                          [&](const auto& key) { return edit_distance(word.substr(0, 64), key); });
}

/// The library would cut 2.5 to 2, wrap -1 round, and take true for 1.
bool same_value(const Json& given, const Json& taken) {
  if (!given.is_number() || !taken.is_number()) return given.type() == taken.type();
  return taken.is_number_float() ? std::isfinite(taken.get<double>())
                                 : given.get<double>() == taken.get<double>();
}

void check_all_taken(const Json& given, const Json& taken, const fs::path& origin,
                     const std::string& place) {
  // Null asks for a whole section's defaults.
  if (!given.is_null() && !same_value(given, taken))
    bad_file(origin, "{} cannot be {}", place.substr(1), given.dump());
  if (given.is_array()) {
    for (std::size_t i = 0; i < given.size(); ++i)
      check_all_taken(given[i], taken.at(i), origin, place);
  }
  if (!given.is_object()) return;
  for (const auto& [key, value] : given.items()) {
    if (!taken.contains(key)) {
      bad_file(origin, R"(unknown key "{}"; did you mean "{}"?)", key, nearest_key(taken, key));
    }
    check_all_taken(value, taken[key], origin, std::format("{}.{}", place, key));
  }
}

/// The library's error does not say where it arose, so each part is offered alone until one fails.
std::string find_wrong_type(Json trial, const std::function<Json(const Json&)>& take) {
  const auto fails = [&] {
    try {
      take(trial);
      return false;
    } catch (const Json::exception&) {
      return true;
    }
  };
  std::string place;
  for (Json* part = &trial; part->is_structured(); part = &part->front()) {
    const Json whole = std::exchange(*part, Json(part->type()));
    if (fails()) break;
    for (const auto& [key, value] : whole.items()) {
      *part = whole.is_array() ? Json::array({value}) : Json::object({{key, value}});
      if (!fails()) continue;
      if (whole.is_object()) place += (place.empty() ? "" : ".") + key;
      break;
    }
  }
  return place;
}

}  // namespace

Json parse_json(std::string_view text, const fs::path& origin) {
  check_size(text.size(), kLargestJson, origin);
  Proofreader proofreader(origin);
  Json::sax_parse(text, &proofreader, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

Json read_json(const fs::path& path) {
  const std::string bytes = read_bytes(path, kLargestJson);
  if (bytes.empty()) bad_file(path, "is empty");
  return parse_json(as_text(bytes, path), path);
}

std::string_view cause_of(const Json::exception& error) {
  const std::string_view text = error.what();
  return text.substr(text.find(' ') + 1);
}

Json with_plain_keys(const Json& given, const fs::path& origin) {
  if (!given.is_structured()) return given;
  Json plain(given.type());
  for (const auto& [key, value] : given.items()) {
    if (given.is_array()) {
      plain.push_back(with_plain_keys(value, origin));
      continue;
    }
    const std::string name = key.find('.') == std::string::npos ? plain_word(key) : key;
    if (!plain.emplace(name, with_plain_keys(value, origin)).second) given_twice(name, origin);
  }
  return plain;
}

void take_settings(const Json& typed, const std::function<Json(const Json&)>& take,
                   const fs::path& origin) {
  if (!typed.is_object()) bad_file(origin, "expected a JSON object, found {}", typed.type_name());
  const Json given = with_plain_keys(typed, origin);
  try {
    check_all_taken(given, take(given), origin, "");
  } catch (const Json::exception& error) {
    bad_file(origin, "{}: {}", find_wrong_type(given, take), cause_of(error));
  }
}

}  // namespace embodiedhead
