#pragma once

#include <vector>

#include "base/workers.hpp"
#include "splat/gradient_kernels.hpp"

namespace embodiedhead::splat {

/// Draws one set of Gaussians, frame after frame, reusing its buffers.
class Rasteriser {
 public:
  Rasteriser(const Gaussians& gaussians, const Camera& camera);

  /// Any of `workers` that are idle help. A `Picture` needs Gaussians of three channels.
  void draw(Vertices vertices, const Picture& picture, Workers& workers);
  void draw(Vertices vertices, const Planes& planes, Workers& workers);

  /// Adds the gradients of one frame's planes, of three channels, to `gradients`.
  void backward(Vertices vertices, const PlaneGradients& drawn, const Gradients& gradients,
                Workers& workers);

 private:
  void place(Vertices vertices, Workers& workers);
  [[nodiscard]] Tile tile(int index) const;
  void bin(std::int32_t gaussian);
  void bin_by_depth();

  Camera camera_;
  std::int32_t count_;
  bool layered_;
  int tiles_across_;
  std::vector<std::array<std::int32_t, 3>> triangles_;
  std::vector<Bundle> bundles_;
  std::vector<float> paints_;

  std::vector<Basis> bases_;
  std::vector<Splats> splats_;
  std::vector<std::uint64_t> order_;
  std::vector<std::vector<std::int32_t>> bins_;  ///< Each tile's Gaussians, front to back.
};

}  // namespace embodiedhead::splat
