#pragma once

#include <vector>

#include "base/random.hpp"
#include "motion/model.hpp"
#include "train/recipe.hpp"

namespace embodiedhead::train {

/// Windows of one length.
struct Batch {
  motion::Inputs inputs;
  Tensor motion;  ///< [batch, frames, codes]
  Tensor noise;   ///< [batch, frames, codes]
  Tensor time;    ///< [batch]

  [[nodiscard]] Batch to(at::Device device) const {
    return {inputs.to(device), motion.to(device), noise.to(device), time.to(device)};
  }
};

/// A batch depends only on the recipe and its number, so a resumed run sees what it would have.
class Batches {
 public:
  Batches() = default;
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;
  virtual ~Batches() = default;

  virtual Batch training(int64_t step) = 0;
  /// The held-out windows, always with the same targets.
  virtual std::vector<Batch> validation() = 0;
};

// Keys that keep the random streams apart.
inline constexpr std::uint64_t kEpochStream = 0;
inline constexpr std::uint64_t kStepStream = 1;
inline constexpr std::uint64_t kValidationStream = 2;

/// How many windows of `frames` make a batch.
int64_t batch_size(const Recipe& recipe, int64_t frames);
/// [count], spread evenly, which steadies the gradient of a small batch.
Tensor flow_times(int64_t count, Random& random);
/// Adds the recipe's noise to the history, and its dropout to the features.
void roughen(motion::Inputs& inputs, const LossConfig& loss, Random& random);

}  // namespace embodiedhead::train
