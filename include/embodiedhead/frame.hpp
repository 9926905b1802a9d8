#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace embodiedhead {

inline constexpr int kFramesPerSecond = 25;

enum class State : std::uint8_t {
  listening,
  speaking,
  buffering,  ///< The voice ran dry before its utterance ended. The lips rest until more comes.
};

enum class EventKind : std::uint8_t { speech_started, speech_finished };

/// Every utterance gets exactly one `speech_finished`, and `speech_started` if any of it plays.
struct Event {
  EventKind kind = EventKind::speech_started;
  std::uint64_t utterance = 0;
  std::int64_t frame = 0;      ///< The frame that carried the event.
  std::int64_t played_ms = 0;  ///< Rounded down, and never counting a wait.
  bool interrupted = false;
};

/// 40 ms of a conversation. Its spans stay valid for as long as it, or a copy of it, lives.
struct Frame {
  std::int64_t index = 0;
  State state = State::listening;
  /// `height` rows of `size` pixels of `channels` bytes, from the top left. Empty if not drawn.
  /// With `Pixels::yuv420` that is the plane of Y, and the other two follow it.
  std::span<const std::uint8_t> pixels;
  int size = 0;
  int height = 0;
  int channels = 0;
  std::span<const float> sound;     ///< Mono, at the conversation's `speak_rate`.
  std::uint64_t utterance = 0;      ///< Whose sound it is, or 0.
  std::int64_t speech_samples = 0;  ///< How much of `sound` is that utterance; the rest is silence.
  std::span<const float> motion;    ///< In the order of `Engine::motion_names`.
  std::span<const Event> events;

  std::shared_ptr<const void> data_owner;
  std::shared_ptr<const void> pixel_owner;

  [[nodiscard]] double seconds() const { return static_cast<double>(index) / kFramesPerSecond; }
};

}  // namespace embodiedhead
