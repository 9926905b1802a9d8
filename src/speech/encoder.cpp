#include "speech/encoder.hpp"

namespace embodiedhead::speech {

Tensor window_features(const SpeechEncoder& encoder, const Tensor& samples,
                       int64_t context_frames) {
  // This centres each feature on its own 20 ms.
  constexpr int64_t kMargin = (kFeatureSpan - kFeatureStep) / 2;
  // Without its mean, a DC offset makes no step at the margins.
  const Tensor centred = samples - samples.mean(1, /*keepdim=*/true);
  return encoder.encode(at::constant_pad_nd(centred, {kMargin, kMargin}))
      .slice(2, 2 * context_frames);
}

}  // namespace embodiedhead::speech
