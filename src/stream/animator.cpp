#include "stream/animator.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "nn/runtime.hpp"

namespace embodiedhead::stream {

Tensor signs(std::span<const Label> labels) {
  std::vector<float> values(labels.size());
  std::ranges::transform(labels, values.begin(),
                         [](Label label) { return static_cast<float>(label); });
  return to_tensor(values);
}

Request Animator::at_rest(Window window) const {
  return {.window = std::move(window),
          .history = std::vector<float>(stages_.history_frames * stages_.coding.size()),
          .history_labels = std::vector<Label>(stages_.history_frames, Label::listen),
          .reference = std::vector<float>(stages_.shape_values + stages_.coding.size())};
}

Tensor Animator::features(const Window& window) const {
  const c10::InferenceMode inference;
  const nn::ThreadLimit limit(stages_.threads);
  const auto encode = [&] {
    const Tensor samples = to_tensor(window.samples).unsqueeze(0).to(stages_.device);
    return speech::window_features(*stages_.encoder, samples, stages_.margins.context);
  };
  if (std::ranges::any_of(window.samples, [](float sample) { return sample != 0; }))
    return encode();
  // An idle head hears the same window over and over.
  const std::scoped_lock lock(mutex_);
  Tensor& known = silence_[window.samples.size()];
  if (!known.defined()) known = encode();
  return known;
}

std::vector<float> Animator::animate(const Request& request, const Tensor& features) const {
  const c10::InferenceMode inference;
  const nn::ThreadLimit limit(stages_.threads);
  const int64_t codes = stages_.coding.size();
  const motion::Inputs inputs{.features = features,
                              .labels = signs(request.window.labels).unsqueeze(0),
                              .history = to_tensor(request.history).view({1, -1, codes}),
                              .history_labels = signs(request.history_labels).unsqueeze(0),
                              .reference = to_tensor(request.reference).unsqueeze(0),
                              .magnitude = at::full({1, 2}, request.sampling.magnitude)};
  Random random{request.sampling.seed, static_cast<std::uint64_t>(request.first_frame)};
  auto draws = random.normals(request.window.labels.size() * codes);
  for (int i = 0; i < std::ssize(draws); ++i)
    draws[i] *= stages_.coding.temperature(i % stages_.coding.size());
  const Tensor noise = to_tensor(draws).view({1, -1, codes});
  const Tensor sampled = motion::sample(*stages_.model, inputs.to(stages_.device),
                                        noise.to(stages_.device), request.sampling.steps)
                             .cpu()
                             .contiguous();
  const auto values = elements(sampled);
  return {values.begin(), values.end()};
}

}  // namespace embodiedhead::stream
