#pragma once

#include <embodiedhead/conversation.hpp>

#include <memory>
#include <span>
#include <vector>

namespace embodiedhead {

/// Runs a conversation on a thread of its own, just ahead of the sound card, which is its clock.
class Player {
 public:
  explicit Player(Conversation conversation);
  Player(Player&& other) noexcept;
  Player& operator=(Player&& other) noexcept;
  ~Player();

  void listen(std::span<const float> samples);
  void listen(std::span<const std::int16_t> samples);
  [[nodiscard]] Utterance speak();
  /// Silences the very next `pull`. Only what was pulled counts as played.
  void interrupt();

  /// For the audio callback: fills a block of any size, at `speak_rate`. It neither blocks nor
  /// allocates. Should the machine fall behind, the sound waits; none is skipped.
  void pull(std::span<float> block) noexcept;
  void pull(std::span<std::int16_t> block) noexcept;

  /// The frame whose sound is now playing, drawn on the calling thread. Pictures that nobody asks
  /// for are never drawn. Its events are in `take_events` instead.
  Frame picture();
  /// The events of all the sound pulled since the last call. Like `picture`, it throws any error
  /// that stopped the conversation.
  std::vector<Event> take_events();

 private:
  class Playback;
  std::unique_ptr<Playback> playback_;
};

}  // namespace embodiedhead
