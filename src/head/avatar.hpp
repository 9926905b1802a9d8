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

  /// One that holds `vertices` [3, n], with a margin.
  static View around(const Tensor& vertices);

  [[nodiscard]] splat::Camera camera(int width, int height) const;
  [[nodiscard]] splat::Camera camera(int size) const { return camera(size, size); }
  /// Vertices [..., 3, n] from the rig's space to the camera's.
  [[nodiscard]] Tensor to_camera(const Tensor& vertices) const;
};

struct Avatar {
  const Layout* layout = nullptr;
  Rig rig;
  splat::Gaussians gaussians;
  View view{};
  /// The photo's surroundings with the person filled in, as a JPEG's bytes. It may be undefined.
  Tensor setting;
  View setting_view{};

  /// The view for a picture of this shape, whose height is then its side. A wide picture shows more
  /// to each side. A tall one crops the shoulders a little, and then shows more of the body.
  [[nodiscard]] View framed(int width, int height) const;
};

/// Throws if an avatar may not have this many.
void check_gaussian_count(int64_t count, const std::filesystem::path& origin);

/// Checks every shape and index, so that whatever loads is safe to draw.
Avatar read_avatar(const std::filesystem::path& path);
void write_avatar(const std::filesystem::path& path, const Avatar& avatar);

}  // namespace embodiedhead::head
