#pragma once

#include <vector>

#include "nn/tensor.hpp"

namespace embodiedhead::speech {

/// Each feature hears this many samples, and the next begins this many later.
inline constexpr int64_t kFeatureSpan = 400;
inline constexpr int64_t kFeatureStep = 320;

/// The first stage: sound to features.
class SpeechEncoder {
 public:
  SpeechEncoder() = default;
  SpeechEncoder(const SpeechEncoder&) = delete;
  SpeechEncoder& operator=(const SpeechEncoder&) = delete;
  virtual ~SpeechEncoder() = default;

  /// 16 kHz `samples` [batch, n] to hidden states [batch, layers, (n - 400) / 320 + 1, width].
  [[nodiscard]] virtual Tensor encode(const Tensor& samples) const = 0;
  [[nodiscard]] virtual int64_t width() const = 0;
  /// Whether it may be recorded, as `nn::Recording` explains.
  [[nodiscard]] virtual bool steady() const { return false; }
};

/// Encodes whole video frames of sound, [batch, frames * 640], into two features a frame, and drops
/// those of the first `context_frames`. Training and serving both come through here.
Tensor window_features(const SpeechEncoder& encoder, const Tensor& samples, int64_t context_frames);

}  // namespace embodiedhead::speech
