#include "fit/refiner.hpp"

#include <ATen/core/grad_mode.h>

#include "base/curves.hpp"

namespace embodiedhead::fit {

Refiner::Refiner(const splat::Gaussians& start, const Tensor& freedom, int steps, float colour_rate)
    : start_(head::pack(start)), steps_(steps) {
  const int64_t count = freedom.size(1);
  colour_ =
      learn({3, count}, colour_rate, at::maximum(-freedom[0], -start_.colour), freedom[1], 4e-3);
  opacity_ = learn({count}, colour_rate, at::maximum(-freedom[2], -start_.opacity),
                   at::minimum(freedom[2], 1 - start_.opacity), 1e-2);
  // Any further, and the background would show between them.
  const Tensor moves = freedom.amax(0) > 0;
  shift_ = learn({2, count}, 3 * colour_rate, -0.4 * moves, 0.4 * moves, 1e-3);
  stretch_ = learn({2, count}, colour_rate, -0.15 * moves, 0.15 * moves, 1e-3);
}

Tensor Refiner::learn(at::IntArrayRef shape, double rate, const Tensor& lowest,
                      const Tensor& highest, double noise) {
  values_.push_back({at::zeros(shape).requires_grad_(), at::zeros(shape), at::zeros(shape),
                     lowest.contiguous(), highest.contiguous(), rate, noise});
  return values_.back().value;
}

Tensor Refiner::learn(at::IntArrayRef shape, double rate, double most, double noise) {
  return learn(shape, rate, at::scalar_tensor(-most), at::scalar_tensor(most), noise);
}

head::GaussianTensors Refiner::gaussians() const {
  head::GaussianTensors g = start_;
  const auto axes = start_.axes.chunk(3);
  g.centre = g.centre + axes[0] * shift_[0] + axes[1] * shift_[1];
  g.axes = at::cat({axes[0] * (1 + stretch_[0]), axes[1] * (1 + stretch_[1]), axes[2]});
  g.colour = g.colour + colour_;
  g.opacity = g.opacity + opacity_;
  return g;
}

bool Refiner::step(const Tensor& loss) {
  loss.backward();
  const at::NoGradGuard no_grad;
  const float decay =
      0.05F + 0.95F * ramp(static_cast<float>(taken_) / static_cast<float>(steps_), 1, 0.4);
  const Tensor count = at::scalar_tensor(++taken_);
  for (auto& [value, first_moment, second_moment, lowest, highest, rate, noise] : values_) {
    at::_fused_adam_({value}, {value.grad().contiguous()}, {first_moment}, {second_moment}, {},
                     {count}, rate * decay,
                     /*beta1=*/0.8, /*beta2=*/0.99, /*weight_decay=*/0, /*eps=*/noise,
                     /*amsgrad=*/false, /*maximize=*/false);
    value.clamp_(lowest, highest);
    value.mutable_grad().reset();
  }
  return taken_ < steps_;
}

}  // namespace embodiedhead::fit
