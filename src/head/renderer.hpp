#pragma once

#include <memory>

#include "head/avatar.hpp"
#include "splat/rasteriser.hpp"

namespace embodiedhead::head {

/// The third stage: motion to pixels. One thread at a time may use it.
class Renderer {
 public:
  Renderer(std::shared_ptr<const Avatar> avatar, int size);

  void draw(std::span<const float> motion, const splat::Picture& picture, Workers& workers);

 private:
  std::shared_ptr<const Avatar> avatar_;
  splat::Rasteriser rasteriser_;
};

/// The avatar's vertices for one frame of motion, [3, vertices] in the camera's space.
Tensor camera_vertices(const Avatar& avatar, std::span<const float> motion);

}  // namespace embodiedhead::head
