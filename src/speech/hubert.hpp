#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "nn/layers.hpp"
#include "speech/encoder.hpp"

namespace embodiedhead::speech {

/// The defaults are those of HuBERT base.
struct HubertConfig {
  std::vector<int64_t> conv_channels = std::vector<int64_t>(7, 512);
  std::vector<int64_t> conv_kernels{10, 3, 3, 3, 3, 2, 2};
  std::vector<int64_t> conv_strides{5, 2, 2, 2, 2, 2, 2};
  int64_t width = 768;
  int64_t heads = 12;
  int64_t feed_forward = 3072;
  int64_t position_kernel = 128;
  int64_t position_groups = 16;
  bool norm_before_projection = true;
  bool normalise_input = true;
};

/// HuBERT, mHuBERT, DistilHuBERT and wav2vec2 base.
class Hubert final : public SpeechEncoder {
 public:
  /// Returns the hidden states numbered in `layers`, ascending, and runs no deeper than the last.
  Hubert(const HubertConfig& config, nn::Weights& weights, std::vector<int64_t> layers);

  [[nodiscard]] Tensor encode(const Tensor& samples) const override;
  [[nodiscard]] int64_t width() const override { return config_.width; }
  [[nodiscard]] bool steady() const override { return true; }

 private:
  struct Block {
    nn::Conv query_key_value;
    nn::Linear attention_out;
    nn::LayerNorm attention_norm;
    nn::Linear expand;
    nn::Linear contract;
    nn::LayerNorm final_norm;
  };

  /// Leaves out the rows of `skipped` features after the first.
  [[nodiscard]] Tensor filter_bank(const Tensor& samples, int64_t skipped) const;
  /// `samples` [batch, n] to [batch, features, channels].
  [[nodiscard]] Tensor convolve(Tensor samples) const;

  HubertConfig config_;
  std::vector<int64_t> layers_;
  at::ScalarType precision_;
  Tensor filters_;      ///< [channels, kernel]
  Tensor filter_gain_;  ///< [channels]
  Tensor filter_bias_;  ///< [channels]
  std::vector<nn::Conv> convolutions_;
  std::optional<nn::LayerNorm> projection_norm_;
  nn::Linear projection_;
  nn::Conv position_;
  nn::LayerNorm position_norm_;
  std::vector<Block> blocks_;
};

/// Opens a folder with the hub's config.json, preprocessor_config.json and model.safetensors.
std::unique_ptr<Hubert> load_hubert(const std::filesystem::path& folder,
                                    std::vector<int64_t> layers, nn::Placement placement);

}  // namespace embodiedhead::speech
