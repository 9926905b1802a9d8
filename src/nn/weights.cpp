#include "nn/weights.hpp"

#include <cmath>

#include "base/fail.hpp"

namespace embodiedhead::nn {

Weights Weights::load(SafetensorsFile file, Placement placement, std::string prefix) {
  Weights weights;
  weights.file_ = std::move(file);
  weights.prefix_ = std::move(prefix);
  weights.placement_ = placement;
  return weights;
}

Weights Weights::random(std::uint64_t seed, Placement placement) {
  Weights weights;
  weights.generator_ = seeded_generator(seed);
  weights.placement_ = placement;
  return weights;
}

Weights Weights::trainable(std::uint64_t seed, Placement placement) {
  Weights weights = random(seed, placement);
  weights.trainable_ = true;
  return weights;
}

Tensor Weights::take(const std::string& name, at::IntArrayRef shape, Init init) {
  if (file_) {
    Tensor stored = file_->read(prefix_ + name, shape).to(at::kFloat);
    if (!std::isfinite(stored.sum().item<float>())) {
      bad_file(file_->path(), "{} holds values that are not finite", name);
    }
    return stored.to(placement_.device);
  }
  Tensor tensor = at::full(shape, init == Init::ones ? 1.0F : 0.0F);
  // Frozen zeros would hide their layers from tests, and might be quicker to multiply.
  if (init == Init::random || (init == Init::zeros && !trainable_)) {
    const double bound =
        1 / std::sqrt(static_cast<double>(tensor.dim() > 1 ? tensor[0].numel() : tensor.numel()));
    tensor.uniform_(-bound, bound, generator_);
  }
  tensor = tensor.to(placement_.device);
  if (trainable_) parameters_[name] = tensor.requires_grad_();
  return tensor;
}

}  // namespace embodiedhead::nn
