#include "nn/weights.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "nn/runtime.hpp"

namespace embodiedhead::nn {

Weights Weights::load(SafetensorsFile file, at::ScalarType precision, std::string prefix) {
  Weights weights;
  weights.file_ = std::move(file);
  weights.prefix_ = std::move(prefix);
  weights.precision_ = precision;
  return weights;
}

Weights Weights::random(std::uint64_t seed, at::ScalarType precision) {
  Weights weights;
  weights.generator_ = seeded_generator(seed);
  weights.precision_ = precision;
  return weights;
}

Weights Weights::trainable(std::uint64_t seed, at::ScalarType precision) {
  Weights weights = random(seed, precision);
  weights.trainable_ = true;
  return weights;
}

Tensor Weights::take(const std::string& name, at::IntArrayRef shape, Init init) {
  if (file_) {
    Tensor stored = file_->read(prefix_ + name, shape).to(at::kFloat);
    if (!std::isfinite(stored.sum().item<float>())) {
      bad_file(file_->path(), "{} holds values that are not finite", name);
    }
    return stored;
  }
  Tensor tensor = at::full(shape, init == Init::ones ? 1.0F : 0.0F);
  if (init == Init::random) {
    const double bound = 1 / std::sqrt(static_cast<double>(tensor[0].numel()));
    tensor.uniform_(-bound, bound, generator_);
  }
  if (trainable_) parameters_[name] = tensor.requires_grad_();
  return tensor;
}

}  // namespace embodiedhead::nn
