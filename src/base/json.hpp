#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <functional>
#include <string_view>

#include "base/fail.hpp"
#include "base/files.hpp"

namespace embodiedhead {

using Json = nlohmann::json;

inline constexpr std::uintmax_t kLargestJson = 4 * kMebibyte;

/// Comments are allowed. `origin` names the text in errors.
Json parse_json(std::string_view text, const std::filesystem::path& origin);
Json read_json(const std::filesystem::path& path);
/// Its message, without the library's code for it.
std::string_view cause_of(const Json::exception& error);

/// A copy with its keys in lower case, but for those that are names of files.
Json with_plain_keys(const Json& given, const std::filesystem::path& origin);
/// `take` reads settings, and gives them back as JSON. This throws, naming the key, unless all that
/// was typed comes back as it was.
void take_settings(const Json& typed, const std::function<Json(const Json&)>& take,
                   const std::filesystem::path& origin);

/// Fills a struct whose members are the only keys allowed.
template <typename Settings>
Settings parse_settings(const Json& typed, const std::filesystem::path& origin) {
  Settings settings;
  take_settings(
      typed, [&](const Json& given) { return Json(settings = given.get<Settings>()); }, origin);
  return settings;
}

}  // namespace embodiedhead

/// Lets `parse_settings` read a struct. Missing keys keep the members' defaults.
#define EMBODIEDHEAD_SETTINGS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
