#pragma once

#include "motion/config.hpp"
#include "motion/model.hpp"
#include "nn/layers.hpp"

namespace embodiedhead::motion {

/// The sizes that the stages on either side decide.
struct Ports {
  int64_t codes;
  int64_t encoder_layers;
  int64_t encoder_width;
};

/// The paper's rectified-flow transformer.
class FlowTransformer final : public MotionModel {
 public:
  FlowTransformer(const MotionConfig& config, Ports ports, nn::Weights& weights);

  [[nodiscard]] Condition condition(const Inputs& inputs) const override;
  [[nodiscard]] Tensor velocity(const Condition& condition, const Tensor& x,
                                const Tensor& time) const override;
  [[nodiscard]] bool steady() const override { return true; }
  /// The last layer's output: the velocity, or with `predicts_motion` the clean motion.
  [[nodiscard]] Tensor forward(const Condition& condition, const Tensor& x,
                               const Tensor& time) const;

 private:
  struct Block {
    nn::Linear modulation;  ///< Shift, scale and gate, for each of the three parts.
    nn::Linear self_qkv;
    nn::Linear self_out;
    nn::Linear film_hidden;
    nn::Linear film_out;
    nn::Linear cross_q;
    nn::Linear cross_kv;
    nn::Linear cross_out;
    nn::Linear expand;
    nn::Linear contract;
  };

  [[nodiscard]] Tensor embed(const Tensor& frames, const Tensor& labels) const;
  [[nodiscard]] Tensor pack_history(const Inputs& inputs) const;

  MotionConfig config_;
  Tensor local_mix_;   ///< [encoder layers], before the softmax
  Tensor global_mix_;  ///< [encoder layers]
  nn::Conv audio_conv_;
  nn::LayerNorm audio_norm_;
  nn::Linear input_;
  std::vector<nn::Linear> history_;
  nn::Linear time_;
  nn::Linear reference_;
  nn::Linear summary_;
  nn::Linear magnitude_;
  std::vector<Block> blocks_;
  nn::Linear final_modulation_;
  nn::Linear output_;
};

}  // namespace embodiedhead::motion
