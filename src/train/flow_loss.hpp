#pragma once

#include "motion/transformer.hpp"
#include "train/batches.hpp"

namespace embodiedhead::train {

/// The paper's Stage I loss: flow error by group, and smoothness of the head.
class FlowLoss {
 public:
  FlowLoss(const Recipe& recipe, const motion::Coding& coding);

  Tensor operator()(const motion::FlowTransformer& model, const Batch& batch) const;

 private:
  bool predicts_motion_;
  Tensor error_weights_;   ///< [codes]
  Tensor change_weights_;  ///< [codes]
};

}  // namespace embodiedhead::train
