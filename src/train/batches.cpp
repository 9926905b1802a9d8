#include "train/batches.hpp"

#include "nn/runtime.hpp"

namespace embodiedhead::train {

int64_t batch_size(const Recipe& recipe, int64_t frames) {
  const auto& config = recipe.model.motion;
  const int64_t history_tokens = std::ssize(config.history_groups) * config.tokens_per_group;
  return std::max<int64_t>(1, recipe.schedule.batch_tokens / (frames + history_tokens));
}

Tensor flow_times(int64_t count, Random& random) {
  return (at::arange(count) + random.uniform(0, 0.999)) / count;
}

void roughen(motion::Inputs& inputs, const LossConfig& loss, Random& random) {
  const auto generator = nn::seeded_generator(random.bits());
  const int64_t count = inputs.history.size(0);
  const Tensor noise = at::randn(inputs.history.sizes(), generator);
  const Tensor level = at::rand({count, 1, 1}, generator).square() * loss.history_noise;
  inputs.history = inputs.history + noise * level;
  // Whole channels are dropped, since neighbouring frames would fill in for single values.
  const float keep = 1 - loss.feature_dropout;
  const Tensor kept = at::rand({count, 1, 1, inputs.features.size(3)}, generator) < keep;
  inputs.features.mul_((kept / keep).to(inputs.features.options()));
}

}  // namespace embodiedhead::train
