#include "fit/bust.hpp"

#include <ATen/core/grad_mode.h>
#include <opencv2/geometry.hpp>

#include <algorithm>
#include <cmath>

#include "base/curves.hpp"
#include "fit/parts.hpp"
#include "fit/picture_tensors.hpp"
#include "fit/refiner.hpp"
#include "head/rasterise.hpp"

namespace embodiedhead::fit {
namespace {

using enum head::arkit::Value;

/// As much of the photo's turn and smile as can be taken out. A sheet has no far cheek to bring
/// round, and a smile's creases stay in the skin.
head::arkit::Pose pose_shown(const Face& face) {
  constexpr float kMostYaw = 0.2F;
  constexpr float kMostPitch = 0.1F;
  const Vector3f across =
      face.points.col(mark::kLeftEyeCorner) - face.points.col(mark::kRightEyeCorner);
  const Vector3f up = face.points.col(mark::kForehead) - face.points.col(mark::kChin);
  head::arkit::Pose pose{};
  // Landmarks lean a little from face to face, even when the head is straight.
  const auto beyond = [](float angle, float lean, float most) {
    return std::clamp(angle - std::clamp(angle, -lean, lean), -most, most);
  };
  pose[headYaw] = beyond(std::atan2(-across.z(), across.x()), 0.05F, kMostYaw);
  pose[headPitch] = beyond(std::atan2(up.z(), up.y()), 0.12F, kMostPitch);
  const float width = 2 * face.mouth.half_width() / across.x();
  const float grin = ramp(width, 0.56, 0.76) * ramp(face.mouth.gap(face.mouth.centre()), 0, 0.1);
  pose[mouthSmileLeft] = pose[mouthSmileRight] =
      std::max(0.55F * grin, 0.25F * ramp(width, 0.66, 0.8));
  head::arkit::settle(pose);  // The eyes were on the camera.
  return pose;
}

/// Head and shoulders, with room for tall hair, and little more of the body than the photo had.
head::View frame(const Portrait& portrait) {
  const float crown = portrait.canvas.to_face(cv::boundingRect(portrait.matte > 0.5).tl()).y();
  const float top = std::clamp(crown + 0.12F, 1.75F, 2.4F);
  const float side = std::clamp(top - portrait.lowest, top + 1.75F, std::max(4.0F, top + 2));
  return view_of({side, top - side / 2});
}

/// Overlapping Gaussians blur the photo. This brings its detail back.
void refine(const Portrait& portrait, Bust& bust) {
  const Canvas canvas{kRefinedSide, kCameraY, portrait.canvas.pixels_per_unit};
  const cv::Rect part(portrait.canvas.to_pixels(canvas.to_face({})),
                      cv::Size(canvas.pixels(), canvas.pixels()));
  const Tensor matte = planes_of(portrait.matte(part));
  const Tensor wanted = at::cat({planes_of(portrait.colour(part)) * matte, matte});
  const head::View view = view_of(canvas);
  const Tensor vertices = view.to_camera(bust.photo_pose).unsqueeze(0);

  Refiner refiner(bust.avatar.gaussians, bust.freedom, /*steps=*/40, /*colour_rate=*/0.035F);
  const auto draw = [&] {
    return head::rasterise(vertices, refiner.gaussians(), view.camera(canvas.pixels()))[0];
  };
  while (refiner.step(at::mse_loss(draw(), wanted, at::Reduction::Sum))) {
  }
  const at::NoGradGuard no_grad;
  bust.avatar.gaussians = head::unpack(refiner.gaussians());
  bust.decibels = decibels(draw(), wanted, face_mask(portrait.face.points, canvas));
}

}  // namespace

Bust make_bust(const Portrait& portrait) {
  const Face rest = with_lips_shut(portrait.face);
  std::vector<Sheet> sheets;
  for (const auto& part :
       {skin_sheets(portrait, rest), eye_sheets(portrait), mouth_sheets(portrait, rest)}) {
    sheets.insert(sheets.end(), part.begin(), part.end());
  }
  const auto shown = pose_shown(portrait.face);
  Bust bust{assemble(sheets, portrait.face.pivot(), shown, portrait.body_roll), shown};
  bust.avatar.view = frame(portrait);
  if (!portrait.setting.empty()) {
    bust.avatar.setting = at::tensor(media::to_jpeg(portrait.setting));
    bust.avatar.setting_view = view_of(portrait.canvas);
  }
  refine(portrait, bust);
  return bust;
}

}  // namespace embodiedhead::fit
