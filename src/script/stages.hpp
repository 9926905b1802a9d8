#pragma once

#include "head/renderer.hpp"
#include "motion/model.hpp"
#include "script/module.hpp"
#include "speech/encoder.hpp"

/// The three stages as TorchScript modules. docs/models.md gives their signatures.
namespace embodiedhead::script {

class Encoder final : public speech::SpeechEncoder {
 public:
  Encoder(Module module, int64_t layers);

  [[nodiscard]] Tensor encode(const Tensor& samples) const override;
  [[nodiscard]] int64_t width() const override { return width_; }

 private:
  [[nodiscard]] Tensor run(const Tensor& samples) const;

  Module module_;
  int64_t layers_;
  int64_t width_ = -1;
};

class Motion final : public motion::MotionModel {
 public:
  explicit Motion(Module module);

  [[nodiscard]] motion::Condition condition(const motion::Inputs& inputs) const override;
  [[nodiscard]] Tensor velocity(const motion::Condition& condition, const Tensor& x,
                                const Tensor& time) const override;

 private:
  Module module_;
};

/// Draws one frame at once, to check the module and warm it up.
head::Appearance appearance_of(const Module& renderer, const head::Layout& layout);

}  // namespace embodiedhead::script
