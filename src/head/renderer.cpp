#include "head/renderer.hpp"

#include "nn/runtime.hpp"

namespace embodiedhead::head {

Tensor camera_vertices(const Avatar& avatar, std::span<const float> motion) {
  const c10::InferenceMode inference;
  const nn::ThreadLimit one_thread(1);  // Too little work to be worth waking others.
  return avatar.view.to_camera(avatar.rig.pose(to_tensor(motion).unsqueeze(0))[0]);
}

AvatarRenderer::AvatarRenderer(std::shared_ptr<const Avatar> avatar, int size)
    : avatar_(std::move(avatar)), rasteriser_(avatar_->gaussians, avatar_->view.camera(size)) {}

void AvatarRenderer::draw(std::span<const float> motion, const splat::Picture& picture,
                          Workers& workers) {
  const Tensor vertices = camera_vertices(*avatar_, motion);
  rasteriser_.draw(elements(vertices), picture, workers);
}

Appearance appearance_of(const std::shared_ptr<const Avatar>& avatar) {
  return {avatar->layout, avatar.get(),
          [avatar](int size) { return std::make_unique<AvatarRenderer>(avatar, size); },
          std::bind_front(batch_renderer_of, avatar)};
}

}  // namespace embodiedhead::head
