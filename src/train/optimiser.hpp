#pragma once

#include "nn/safetensors.hpp"
#include "train/recipe.hpp"

namespace embodiedhead::train {

/// The recipe that a checkpoint was saved with. Keys added since then take their defaults.
Recipe recipe_of_checkpoint(const std::filesystem::path& path);

/// AdamW with warm-up, cosine decay, gradient clipping and a running average of the weights.
class Optimiser {
 public:
  /// Those whose names start with "avatar." move at half the rate, as the paper's renderer does.
  Optimiser(nn::Tensors parameters, const Schedule& schedule);

  /// Takes one step down `loss`.
  void step(const Tensor& loss);

  [[nodiscard]] int64_t steps_taken() const { return steps_; }
  [[nodiscard]] const nn::Tensors& average() const { return average_; }

  void save(const std::filesystem::path& path, const Recipe& recipe) const;
  void restore(const std::filesystem::path& path);

 private:
  /// Everything in a checkpoint, sharing memory with the live tensors.
  [[nodiscard]] nn::Tensors state() const;

  Schedule schedule_;
  nn::Tensors parameters_;
  nn::Tensors first_moments_;
  nn::Tensors second_moments_;
  nn::Tensors average_;
  int64_t steps_ = 0;
};

}  // namespace embodiedhead::train
