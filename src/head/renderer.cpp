#include "head/renderer.hpp"

#include "nn/runtime.hpp"

namespace embodiedhead::head {

Tensor camera_vertices(const Rig& rig, const View& view, std::span<const float> motion) {
  const c10::InferenceMode inference;
  const nn::ThreadLimit one_thread(1);  // Too little work to be worth waking others.
  return view.to_camera(rig.pose(to_tensor(motion).unsqueeze(0))[0]);
}

AvatarRenderer::AvatarRenderer(std::shared_ptr<const Avatar> avatar, int width, int height)
    : avatar_(std::move(avatar)),
      view_(avatar_->framed(width, height)),
      rasteriser_(avatar_->gaussians, view_.camera(width, height)) {}

void AvatarRenderer::draw(std::span<const float> motion, const splat::Picture& picture,
                          Workers& workers) {
  const Tensor vertices = camera_vertices(avatar_->rig, view_, motion);
  rasteriser_.draw(elements(vertices), picture, workers);
}

Appearance appearance_of(const std::shared_ptr<const Avatar>& avatar) {
  return {avatar->layout, avatar.get(),
          [avatar](int width, int height) {
            return std::make_unique<AvatarRenderer>(avatar, width, height);
          },
          std::bind_front(batch_renderer_of, avatar)};
}

}  // namespace embodiedhead::head
