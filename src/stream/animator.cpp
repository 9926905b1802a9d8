#include "stream/animator.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "nn/runtime.hpp"

namespace embodiedhead::stream {
namespace {

/// [1, frames]
Tensor signs(const std::vector<Label>& labels) {
  std::vector<float> values(labels.size());
  std::ranges::transform(labels, values.begin(),
                         [](Label label) { return static_cast<float>(label); });
  return to_tensor(values).unsqueeze(0);
}

}  // namespace

Request Animator::at_rest(Window window) const {
  return {.window = std::move(window),
          .history = std::vector<float>(stages_.history_frames * stages_.coding.size()),
          .history_labels = std::vector<Label>(stages_.history_frames, Label::listen)};
}

Tensor Animator::features(const std::vector<float>& samples) const {
  const auto encode = [&] {
    return speech::window_features(*stages_.encoder, to_tensor(samples).unsqueeze(0),
                                   stages_.margins.context);
  };
  if (std::ranges::any_of(samples, [](float sample) { return sample != 0; })) return encode();
  // An idle head hears the same window over and over.
  const std::scoped_lock lock(mutex_);
  Tensor& known = silence_[samples.size()];
  if (!known.defined()) known = encode();
  return known;
}

std::vector<float> Animator::animate(const Request& request) const {
  const c10::InferenceMode inference;
  const nn::ThreadLimit limit(stages_.threads);
  const int64_t codes = stages_.coding.size();
  const motion::Inputs inputs{.features = features(request.window.samples),
                              .labels = signs(request.window.labels),
                              .history = to_tensor(request.history).view({1, -1, codes}),
                              .history_labels = signs(request.history_labels),
                              .reference = at::zeros({1, stages_.shape_values + codes}),
                              .magnitude = at::full({1, 2}, request.sampling.magnitude)};
  Random random{request.sampling.seed, static_cast<std::uint64_t>(request.first_frame)};
  const Tensor noise =
      to_tensor(random.normals(request.window.labels.size() * codes)).view({1, -1, codes});
  const Tensor sampled = motion::sample(*stages_.model, inputs, noise, request.sampling.steps);
  const auto values = elements(sampled);
  return {values.begin(), values.end()};
}

}  // namespace embodiedhead::stream
