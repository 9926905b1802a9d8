#pragma once

#include <embodiedhead/conversation.hpp>

#include <optional>

#include "api/engine_state.hpp"
#include "api/pool.hpp"
#include "api/speech_queue.hpp"
#include "head/renderer.hpp"

namespace embodiedhead::detail {

class ConversationState {
 public:
  /// `avatar` is null for a conversation of motion only.
  ConversationState(std::shared_ptr<EngineState> engine, const ConversationOptions& options,
                    std::shared_ptr<const head::Avatar> avatar);

  void listen(std::span<const float> samples);
  Frame advance();
  void draw(Frame& frame);

  [[nodiscard]] const ConversationOptions& options() const { return options_; }
  [[nodiscard]] const std::shared_ptr<SpeechQueue>& speech() const { return speech_; }

 private:
  struct FrameData {
    std::vector<float> sound;
    std::vector<float> motion;
    std::vector<Event> events;
  };

  void hear();

  std::shared_ptr<EngineState> engine_;
  ConversationOptions options_;
  std::shared_ptr<SpeechQueue> speech_;

  // Three locks, so that the microphone never waits for a frame, nor a frame for a picture.
  std::mutex microphone_mutex_;
  std::deque<float> microphone_;

  std::mutex frame_mutex_;
  Resampler resampler_;
  stream::Timeline timeline_;
  std::int64_t frames_ = 0;
  Pool<FrameData> data_;

  std::mutex picture_mutex_;
  std::optional<head::Renderer> renderer_;
  Pool<std::vector<std::uint8_t>> pixels_;
};

}  // namespace embodiedhead::detail
