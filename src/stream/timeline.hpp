#pragma once

#include <embodiedhead/conversation.hpp>

#include <array>
#include <deque>

#include "base/unfinished.hpp"
#include "stream/window_queue.hpp"

namespace embodiedhead::stream {

/// The only window lengths served, so that each one's kernels can be made ready beforehand.
inline constexpr std::array<std::int64_t, 8> kWindowLengths{2, 3, 4, 5, 12, 25, 50, kLongestWindow};

/// Decides which window comes next, has it worked out ahead of time, and plays its frames. Every
/// decision follows from the calls made, and none from how long the work took.
class Timeline {
 public:
  /// The queue must outlive it.
  Timeline(WindowQueue& queue, Sampling sampling, Windows windows);

  /// The microphone, at 16 kHz.
  void listen(std::span<const float> samples);
  /// Whole frames of 16 kHz speech. Each comes back, in order, as one `speaking` frame.
  void speak(std::span<const float> samples) { scheduler_.speak(samples); }
  void interrupt();

  /// The speech that an utterance should have before it is given to `speak`.
  [[nodiscard]] std::int64_t frames_to_start() const;

  /// Plays one frame into `motion`. `speech_complete` is false while an utterance has more to come.
  State next(bool speech_complete, std::span<float> motion);

 private:
  struct Planned {
    WindowQueue::Ticket ticket;
    std::deque<State> states;  ///< Of the frames not yet played.
    std::size_t played = 0;
  };

  [[nodiscard]] std::int64_t frames_planned() const;
  [[nodiscard]] bool speech_ready(bool complete) const;
  void drop_trailing_wait();
  void plan(bool complete);
  void plan_speech(bool complete);
  void submit(Window window, State speech);
  void remember(Request& request, const Planned& planned, std::size_t frames) const;

  const Animator* animator_;
  WindowQueue* queue_;
  Windows windows_;
  Scheduler scheduler_;
  Unfinished unfinished_;  ///< Before the tickets, so that it waits only for work already begun.
  std::deque<Planned> planned_;  ///< The window now playing, and at most one more.
  Request played_;               ///< The history of the next frame.
  std::vector<float> values_;
  State state_ = State::listening;  ///< Of the last frame.
  bool starved_ = false;
  int echo_frames_ = 0;
  int unheard_frames_ = 0;
};

}  // namespace embodiedhead::stream
