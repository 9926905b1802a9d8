#pragma once

#include <filesystem>
#include <span>

#include "media/image.hpp"

namespace embodiedhead::fit {

/// A cut-out portrait of nobody: the aligned average of several similar people with shut mouths.
media::Image average_face(std::span<const std::filesystem::path> photos);

}  // namespace embodiedhead::fit
