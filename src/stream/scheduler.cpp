#include "stream/scheduler.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/fail.hpp"

namespace embodiedhead::stream {

Scheduler::Scheduler(Margins margins)
    : margins_(margins),
      microphone_((margins.context + kLongestWindow + margins.lookahead) * kFrameSamples),
      spoken_(margins.context * kFrameSamples) {}

void Scheduler::listen(std::span<const float> samples) {
  samples = samples.last(std::min(samples.size(), microphone_.size()));
  microphone_.erase(microphone_.begin(), microphone_.begin() + std::ssize(samples));
  microphone_.insert(microphone_.end(), samples.begin(), samples.end());
}

void Scheduler::speak(std::span<const float> samples) {
  speech_.insert(speech_.end(), samples.begin(), samples.end());
}

void Scheduler::drop_speech() {
  speech_.clear();
  std::ranges::fill(spoken_, 0);
  tail_ = Label::listen;
}

std::int64_t Scheduler::speech_frames() const { return std::ssize(speech_) / kFrameSamples; }

Window Scheduler::next(std::int64_t frames) {
  require(frames >= 1 && frames <= kLongestWindow, "a window has 1 to {} frames", kLongestWindow);
  const std::int64_t speaking = std::min(speech_frames(), frames);
  const std::int64_t listening = frames - speaking;
  const bool opens_speaking = speaking > 0 && (listening == 0 || tail_ == Label::speak);
  tail_ = listening == 0 || (speaking > 0 && !opens_speaking) ? Label::speak : Label::listen;

  Window window;
  const auto append = [&](const auto& first, std::int64_t count) {
    window.samples.insert(window.samples.end(), first, first + count * kFrameSamples);
  };
  // The microphone cannot be heard ahead, so its newest frames serve as its lookahead.
  const auto heard = microphone_.end() - (listening + margins_.lookahead) * kFrameSamples;
  if (opens_speaking) {
    window.samples = spoken_;
  } else {
    append(heard - margins_.context * kFrameSamples, margins_.context + listening);
    window.labels.assign(listening, Label::listen);
  }
  append(speech_.begin(), speaking);
  window.labels.insert(window.labels.end(), speaking, Label::speak);
  speech_.erase(speech_.begin(), speech_.begin() + speaking * kFrameSamples);

  if (tail_ == Label::speak) {
    std::copy(window.samples.end() - std::ssize(spoken_), window.samples.end(), spoken_.begin());
    append(speech_.begin(), std::min(speech_frames(), margins_.lookahead));
  } else {
    std::ranges::fill(spoken_, 0);
    const std::int64_t rest = (opens_speaking ? listening : 0) + margins_.lookahead;
    append(microphone_.end() - rest * kFrameSamples, rest);
  }
  window.labels.resize(frames, Label::listen);
  window.samples.resize((margins_.context + frames + margins_.lookahead) * kFrameSamples);
  return window;
}

Window Scheduler::pause(std::int64_t frames) const {
  return {std::vector<float>((margins_.context + frames + margins_.lookahead) * kFrameSamples),
          std::vector<Label>(frames, Label::speak)};
}

}  // namespace embodiedhead::stream
