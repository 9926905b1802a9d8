#pragma once

#include <filesystem>
#include <memory>

#include "head/avatar.hpp"

namespace embodiedhead::fit {

struct Likeness {
  std::shared_ptr<const head::Avatar> avatar;
  double decibels = 0;  ///< The PSNR of its face against the pictures that it was made from.
};

/// An avatar of the largest face in a photo.
Likeness avatar_from_photo(const std::filesystem::path& photo);

}  // namespace embodiedhead::fit
