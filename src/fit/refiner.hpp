#pragma once

#include <vector>

#include "head/gaussian_tensors.hpp"

namespace embodiedhead::fit {

/// Moves an avatar's Gaussians, and any other values given to it, down a loss: Adam, within bounds.
class Refiner {
 public:
  /// `freedom` is [3, gaussians], as `Freedom` lists it. `steps` is how many will be taken.
  Refiner(const splat::Gaussians& start, const Tensor& freedom, int steps, float colour_rate);

  /// A value to learn, which starts at zero and stays between the bounds. Gradients below `noise`,
  /// such as those of a hidden Gaussian, move it more slowly than `rate`.
  Tensor learn(at::IntArrayRef shape, double rate, const Tensor& lowest, const Tensor& highest,
               double noise);
  Tensor learn(at::IntArrayRef shape, double rate, double most, double noise);

  [[nodiscard]] head::GaussianTensors gaussians() const;
  /// `loss` is a sum over pixels. Returns whether any steps are left.
  bool step(const Tensor& loss);

 private:
  struct Value {
    Tensor value, first_moment, second_moment, lowest, highest;
    double rate, noise;
  };

  head::GaussianTensors start_;
  int steps_;
  int taken_ = 0;
  std::vector<Value> values_;
  Tensor colour_;
  Tensor opacity_;
  Tensor shift_;    ///< [2, gaussians], in standard deviations
  Tensor stretch_;  ///< [2, gaussians]
};

}  // namespace embodiedhead::fit
