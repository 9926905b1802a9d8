#pragma once

#include <functional>
#include <memory>

#include "head/batch_renderer.hpp"
#include "splat/rasteriser.hpp"

namespace embodiedhead::head {

/// The third stage, on the CPU: motion to pixels, at one size. One thread at a time may use it.
class Renderer {
 public:
  Renderer() = default;
  Renderer(const Renderer&) = delete;
  Renderer& operator=(const Renderer&) = delete;
  virtual ~Renderer() = default;

  virtual void draw(std::span<const float> motion, const splat::Picture& picture,
                    Workers& workers) = 0;
};

class AvatarRenderer final : public Renderer {
 public:
  AvatarRenderer(std::shared_ptr<const Avatar> avatar, int width, int height);

  void draw(std::span<const float> motion, const splat::Picture& picture,
            Workers& workers) override;

 private:
  std::shared_ptr<const Avatar> avatar_;
  View view_;
  splat::Rasteriser rasteriser_;
};

/// A face, however it is drawn.
struct Appearance {
  const Layout* layout = nullptr;
  const void* identity = nullptr;  ///< The same for the same face, while any renderer of it lives.
  std::function<std::unique_ptr<Renderer>(int width, int height)> renderer;
  std::function<std::unique_ptr<BatchRenderer>(const Look&, at::Device)> batch_renderer;
};

Appearance appearance_of(const std::shared_ptr<const Avatar>& avatar);

/// The rig's vertices for one frame of motion, [3, vertices] in the camera's space.
Tensor camera_vertices(const Rig& rig, const View& view, std::span<const float> motion);

}  // namespace embodiedhead::head
