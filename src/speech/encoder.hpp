#pragma once

#include <vector>

#include "nn/tensor.hpp"

namespace embodiedhead::speech {

/// The first stage: sound to features.
class SpeechEncoder {
 public:
  SpeechEncoder() = default;
  SpeechEncoder(const SpeechEncoder&) = delete;
  SpeechEncoder& operator=(const SpeechEncoder&) = delete;
  virtual ~SpeechEncoder() = default;

  /// 16 kHz `samples` [batch, n] to hidden states [batch, layers, (n - 400) / 320 + 1, width].
  [[nodiscard]] virtual Tensor encode(const Tensor& samples) const = 0;
};

/// Encodes whole video frames of sound, [batch, frames * 640], into two features a frame, and drops
/// those of the first `context_frames`. Training and serving both come through here.
Tensor window_features(const SpeechEncoder& encoder, const Tensor& samples, int64_t context_frames);

}  // namespace embodiedhead::speech
