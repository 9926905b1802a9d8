#pragma once

#include <filesystem>

namespace embodiedhead {

/// A file or folder that ships with the library, such as "default" or "tracker/...". It is found
/// from where the library itself lies, so an installation can be moved.
std::filesystem::path find_resource(const std::filesystem::path& name);

}  // namespace embodiedhead
