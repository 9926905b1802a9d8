#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

/// Each parser that we wrote, with the code that then trusts what it has read.
namespace embodiedhead::fuzz {

/// Each is also a folder of tests/fuzz/corpus.
std::vector<std::string_view> target_names();

/// Gives `bytes` to a target, as files in `scratch`, and returns whether it took them. A refusal
/// must be an `Error` that names its file. Anything else escapes.
bool run_target(std::string_view name, std::string_view bytes,
                const std::filesystem::path& scratch);

}  // namespace embodiedhead::fuzz
