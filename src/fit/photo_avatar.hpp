#pragma once

#include <embodiedhead/avatar.hpp>

#include <filesystem>

namespace embodiedhead::fit {

/// An avatar of the largest face in a photo.
std::shared_ptr<const head::Avatar> avatar_from_photo(const std::filesystem::path& photo);

}  // namespace embodiedhead::fit
