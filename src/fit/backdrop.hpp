#pragma once

#include <opencv2/core.hpp>

#include <filesystem>
#include <vector>

#include "head/avatar.hpp"

/// Pictures for `ConversationOptions::backdrop`.
namespace embodiedhead::fit {

/// A picture file, scaled to cover `size` and cropped about its middle.
std::vector<std::uint8_t> backdrop_from_image(const std::filesystem::path& path, cv::Size size);
/// The setting of the avatar's own photo, in its place behind the person.
std::vector<std::uint8_t> backdrop_from_setting(const head::Avatar& avatar, cv::Size size);

}  // namespace embodiedhead::fit
