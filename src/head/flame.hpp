#pragma once

#include <filesystem>

#include "head/checked_file.hpp"
#include "head/layout.hpp"
#include "head/rig.hpp"

namespace embodiedhead::head {

inline constexpr auto kHowToGetFlame =
    "get FLAME from https://flame.is.tue.mpg.de, convert it with scripts/convert_flame.py, and "
    "name the result with --flame";

/// Points on a mesh, each a blend of a triangle's corners.
struct SurfacePoints {
  Tensor corners;  ///< [points, 3]
  Tensor weights;  ///< [points, 3]

  /// `motion` [batch, values] to [batch, 3, points].
  [[nodiscard]] Tensor pose(const Rig& rig, const Tensor& motion) const;
};

/// The user's FLAME model, as scripts/convert_flame.py writes it.
class Flame {
 public:
  explicit Flame(const std::filesystem::path& path);

  /// One person's head, for either of the FLAME layouts. `identity` is up to 300 shape values.
  /// `offsets` [3, vertices], if defined, move the resting mesh and with it the joints.
  [[nodiscard]] Rig rig(const Layout& layout, const Tensor& identity = at::zeros(0),
                        const Tensor& offsets = {}) const;

  [[nodiscard]] Tensor triangles() const;
  /// The vertices of a region, such as "lips".
  [[nodiscard]] Tensor mask(const std::string& name) const;
  /// Landmarks 62 and 66 of the 68: the middles of the inner lips.
  [[nodiscard]] SurfacePoints inner_lips() const;
  [[nodiscard]] SurfacePoints mediapipe_points() const;
  /// Which of MediaPipe's landmarks those are.
  [[nodiscard]] Tensor mediapipe_indices() const;

 private:
  void need(const std::string& tensor, const char* option, const char* source) const;
  [[nodiscard]] SurfacePoints points(const std::string& name, int64_t count) const;

  CheckedFile reader_;
  Tensor mean_;         ///< [3, vertices]
  Tensor shapes_;       ///< [400, 3, vertices]: identity, then expression
  Tensor correctives_;  ///< [36, 3, vertices]
  Tensor regressor_;    ///< [joints, vertices]
  Tensor skin_;         ///< [joints, vertices]
  std::vector<int64_t> parents_;
};

}  // namespace embodiedhead::head
