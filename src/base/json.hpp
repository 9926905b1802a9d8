#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <string_view>

#include "base/fail.hpp"

namespace embodiedhead {

using Json = nlohmann::json;

/// `origin` names the text in errors.
Json parse_json(std::string_view text, const std::filesystem::path& origin);
Json read_json(const std::filesystem::path& path);

/// Throws at the first key of `given` that `known` lacks, naming the nearest one that it has.
void reject_unknown_keys(const Json& given, const Json& known, const std::filesystem::path& origin);

/// Fills a struct whose members are the only keys allowed.
template <typename Settings>
Settings parse_settings(const Json& given, const std::filesystem::path& origin) {
  try {
    auto settings = given.get<Settings>();
    reject_unknown_keys(given, Json(settings), origin);
    return settings;
  } catch (const Json::exception& error) {
    bad_file(origin, "{}", error.what());
  }
}

}  // namespace embodiedhead

/// Lets `parse_settings` read a struct. Missing keys keep the members' defaults.
#define EMBODIEDHEAD_SETTINGS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
