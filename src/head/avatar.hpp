#pragma once

#include <filesystem>

#include "head/layout.hpp"
#include "head/rig.hpp"
#include "splat/gaussians.hpp"

namespace embodiedhead::head {

/// How an avatar is framed: a square on the plane z = 0, seen from straight ahead. In metres.
struct View {
  float centre_x;
  float centre_y;
  float side;
  float distance;

  [[nodiscard]] splat::Camera camera(int size) const;
  /// Vertices [..., 3, n] from the rig's space to the camera's.
  [[nodiscard]] Tensor to_camera(const Tensor& vertices) const;
};

struct Avatar {
  const Layout* layout = nullptr;
  Rig rig;
  splat::Gaussians gaussians;
  View view{};
};

/// Checks every shape and index, so that whatever loads is safe to draw.
Avatar read_avatar(const std::filesystem::path& path);
void write_avatar(const std::filesystem::path& path, const Avatar& avatar);

}  // namespace embodiedhead::head
