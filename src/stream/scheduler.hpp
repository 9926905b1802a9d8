#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

namespace embodiedhead::stream {

/// The paper's label of one frame.
enum class Label : std::int8_t { listen = -1, speak = 1 };

inline constexpr std::int64_t kLongestWindow = 100;

/// Frames of sound that the encoder hears on either side of a window. The paper has none.
struct Margins {
  std::int64_t context = 0;
  std::int64_t lookahead = 0;
};

struct Window {
  std::vector<float> samples;  ///< The context, the window's own frames, then the lookahead.
  std::vector<Label> labels;   ///< Of the window's own frames.
};

/// The paper's streaming audio scheduler: one waveform from two queues, with a label a frame.
class Scheduler {
 public:
  explicit Scheduler(Margins margins = {});

  /// Adds to the rolling microphone buffer, which starts as silence.
  void listen(std::span<const float> samples);
  /// Queues speech, which is consumed once and in order.
  void speak(std::span<const float> samples);
  void drop_speech();

  /// Whole frames of speech not yet in a window: the paper's U.
  [[nodiscard]] std::int64_t speech_frames() const;

  /// Lets too little speech open the next window, as if the last had ended in speech. By the
  /// paper's table it would wait for the window's end.
  void speak_first() { tail_ = Label::speak; }
  Window next(std::int64_t frames);
  /// A window of silence labelled as speaking, for a wait within an utterance. It consumes nothing.
  [[nodiscard]] Window pause(std::int64_t frames) const;

 private:
  Margins margins_;
  std::deque<float> microphone_;
  std::deque<float> speech_;
  std::vector<float> spoken_;  ///< The context for speech that carries on.
  Label tail_ = Label::listen;
};

}  // namespace embodiedhead::stream
