#include "train/optimiser.hpp"

#include <ATen/core/grad_mode.h>

#include <cmath>
#include <numbers>

namespace embodiedhead::train {
namespace {

constexpr auto kCheckpointFormat = "1";
constexpr double kLargestGradient = 1;

double rate_at(const Schedule& schedule, int64_t step) {
  const auto share = [step](int64_t of) {
    return static_cast<double>(step) / static_cast<double>(of);
  };
  const double decay = 0.51 + 0.49 * std::cos(std::numbers::pi * share(schedule.steps));
  return schedule.rate * decay * (step < schedule.warm_up ? share(schedule.warm_up) : 1);
}

}  // namespace

Recipe recipe_of_checkpoint(const std::filesystem::path& path) {
  const nn::SafetensorsFile file(path);
  if (file.metadata("recipe").empty()) bad_file(path, "is not a checkpoint");
  if (const std::string format = file.metadata("format"); format != kCheckpointFormat)
    bad_file(path, "has format {}, which needs a newer embodiedhead", format);
  return parse_settings<Recipe>(parse_json(file.metadata("recipe"), path), path);
}

Optimiser::Optimiser(nn::Tensors parameters, const Schedule& schedule)
    : schedule_(schedule), parameters_(std::move(parameters)) {
  for (const auto& [name, parameter] : parameters_) {
    first_moments_[name] = at::zeros_like(parameter);
    second_moments_[name] = at::zeros_like(parameter);
    average_[name] = parameter.detach().clone();
  }
}

void Optimiser::step(const Tensor& loss) {
  loss.backward();
  const at::NoGradGuard no_grad;
  std::vector<Tensor> norms;
  for (const auto& [name, parameter] : parameters_) {
    if (parameter.grad().defined()) norms.push_back(parameter.grad().norm());
  }
  const Tensor norm = at::stack(norms).norm();
  require(std::isfinite(norm.item<float>()), "training diverged at step {}; lower the rate",
          steps_);
  const Tensor excess = (norm / kLargestGradient).clamp_min(1);

  const Tensor count = at::scalar_tensor(++steps_, norm.options());
  // A short memory at first, so that the average forgets the random start.
  const double kept = std::min(schedule_.averaging, 1 - 9 / static_cast<double>(steps_ + 9));
  for (auto& [name, parameter] : parameters_) {
    if (!parameter.grad().defined()) continue;  // This batch had no pictures.
    const double rate = rate_at(schedule_, steps_) * (name.starts_with("avatar.") ? 0.5 : 1);
    at::_fused_adamw_({parameter}, {parameter.grad().contiguous()}, {first_moments_[name]},
                      {second_moments_[name]}, {}, {count}, rate,
                      /*beta1=*/0.9, /*beta2=*/0.99,
                      parameter.dim() > 1 ? schedule_.weight_decay : 0, /*eps=*/1e-8,
                      /*amsgrad=*/false, /*maximize=*/false, /*grad_scale=*/excess);
    parameter.mutable_grad().reset();
    average_[name].lerp_(parameter, 1 - kept);
  }
}

nn::Tensors Optimiser::state() const {
  nn::Tensors all;
  for (const auto& [name, parameter] : parameters_) {
    all["weights." + name] = parameter.detach();
    all["first_moments." + name] = first_moments_.at(name);
    all["second_moments." + name] = second_moments_.at(name);
    all["average." + name] = average_.at(name);
  }
  return all;
}

void Optimiser::save(const std::filesystem::path& path, const Recipe& recipe) const {
  nn::Tensors all = state();
  all["steps"] = at::scalar_tensor(steps_, at::kLong);
  nn::write_safetensors(path, all,
                        {{"format", kCheckpointFormat}, {"recipe", Json(recipe).dump()}});
}

void Optimiser::restore(const std::filesystem::path& path) {
  const nn::SafetensorsFile file(path);
  for (const auto& [name, tensor] : state()) tensor.copy_(file.read(name, tensor.sizes()));
  steps_ = file.read("steps", {}).to(at::kLong).item<int64_t>();
  if (steps_ < 0) bad_file(path, "its count of steps is damaged");
}

}  // namespace embodiedhead::train
