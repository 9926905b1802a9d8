#pragma once

#include <filesystem>

#include "head/avatar.hpp"
#include "head/flame.hpp"

/// Avatars from and to other programs' files.
namespace embodiedhead::exchange {

/// A zip from LAM, in the arkit layout.
head::Avatar import_lam(const std::filesystem::path& zip);

/// A folder from GaussianAvatars, with point_cloud.ply and flame_param.npz.
head::Avatar import_gaussian_avatar(const std::filesystem::path& folder, const head::Flame& flame,
                                    const head::Layout& layout);

/// The avatar at rest, with x right, y down and z away from the viewer, as splat viewers expect.
void export_ply(const std::filesystem::path& path, const head::Avatar& avatar);

}  // namespace embodiedhead::exchange
