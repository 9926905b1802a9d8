#include "fit/video_avatar.hpp"

#include <ATen/core/grad_mode.h>

#include "base/progress.hpp"
#include "base/random.hpp"
#include "fit/picture_tensors.hpp"
#include "fit/refiner.hpp"
#include "fit/sitting.hpp"
#include "head/rasterise.hpp"

namespace embodiedhead::fit {
namespace {

namespace arkit = head::arkit;

constexpr int kSteps = 500;
/// Without it, seldom used shapes would learn single frames by heart.
constexpr double kShapePenalty = 1e4;

Tensor draw(const head::Rig& rig, const head::GaussianTensors& gaussians, const Tensor& motion) {
  const head::View view = view_of(kHeadCanvas);
  return head::rasterise(view.to_camera(rig.pose(motion.unsqueeze(0))), gaussians,
                         view.camera(kHeadCanvas.pixels()))[0];
}

double score(const head::Avatar& avatar, std::span<const Sighting> sightings) {
  const head::GaussianTensors gaussians = head::pack(avatar.gaussians);
  double total = 0;
  for (const Sighting& seen : sightings) {
    total += decibels(draw(avatar.rig, gaussians, to_tensor(seen.pose)), seen.planes(),
                      face_mask(seen.points, kHeadCanvas));
  }
  return total / static_cast<double>(sightings.size());
}

/// [bumps, vertices]: overlapping bumps on the face. Corrections made of them are smooth, so they
/// move both lips alike and cannot part them.
Tensor bumps_over(const Tensor& rest) {
  constexpr float kSpacing = 0.14F;
  const auto along = [&](int axis, float first, float last) {
    const Tensor centres = at::arange(first, last, kSpacing).unsqueeze(1);
    return (-((rest[axis] / kMetresPerUnit - centres) / kSpacing).square()).exp() / 1.77;
  };
  return (along(0, -0.98F, 1).unsqueeze(1) * along(1, -1.4F, 0.9F)).flatten(0, 1);
}

void fit_to(std::span<const Sighting> sightings, Bust& bust, const ProgressCallback& progress) {
  head::Avatar& avatar = bust.avatar;
  // The video shows what the photo hid, so the teeth and lids are now free too.
  Refiner refiner(
      avatar.gaussians,
      at::where(bust.freedom[2] > 0, bust.freedom, at::tensor({0.5F, 0.5F, 0.0F}).unsqueeze(1)),
      kSteps, /*colour_rate=*/0.002F);
  const Tensor bumps = bumps_over(avatar.rig.rest);
  const Tensor form = refiner.learn({3, bumps.size(0)}, 1e-4, 0.012, 1);
  const Tensor shapes = refiner.learn({arkit::kWeights, 3, bumps.size(0)}, 1.5e-4, 0.006, 1);
  const auto corrected = [&, start = avatar.rig] {
    head::Rig rig = start;
    rig.rest = start.rest + form.mm(bumps);
    rig.shapes = start.shapes + shapes.matmul(bumps);
    return rig;
  };

  Random random{0};
  for (int step = 0; step < kSteps; ++step) {
    report(progress, {"Fitting the avatar", step, kSteps});
    const Sighting& seen = sightings[random.below(sightings.size())];
    const Tensor wanted = at::constant_pad_nd(seen.planes(), {0, 0, 0, 0, 0, 1}, 1);
    const Tensor error = (draw(corrected(), refiner.gaussians(), to_tensor(seen.pose)) - wanted) *
                         face_mask(seen.points, kHeadCanvas, 0.03F);
    refiner.step(error.square().sum() + kShapePenalty * shapes.square().sum());
  }
  const at::NoGradGuard no_grad;
  avatar.rig = corrected();
  avatar.gaussians = head::unpack(refiner.gaussians());
}

}  // namespace

VideoLikeness avatar_from_video(const std::filesystem::path& video, bool hold_back,
                                const ProgressCallback& progress) {
  Sitting sitting = watch(video, hold_back ? 0.2F : 0, progress);
  VideoLikeness result;
  const head::Avatar from_one_frame = sitting.bust.avatar;
  fit_to(sitting.sightings, sitting.bust, progress);
  result.decibels = score(sitting.bust.avatar, sitting.sightings);
  if (!sitting.held_back.empty()) {
    result.held_back = {score(sitting.bust.avatar, sitting.held_back),
                        score(from_one_frame, sitting.held_back)};
  }
  result.avatar = std::make_shared<head::Avatar>(std::move(sitting.bust.avatar));
  return result;
}

}  // namespace embodiedhead::fit
