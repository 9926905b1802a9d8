#pragma once

#include <embodiedhead/conversation.hpp>

#include "pipes.hpp"

namespace embodiedhead::tools {

struct StreamSources {
  std::filesystem::path speak;
  std::filesystem::path listen;
  std::filesystem::path control;
};

/// Carries the voice, the microphone and control lines into a conversation.
class StreamInputs {
 public:
  StreamInputs(const StreamSources& sources, int rate);

  /// Takes input as it comes until `deadline`, then gives `frame` its microphone sound.
  void run_until(std::chrono::steady_clock::time_point deadline, std::int64_t frame,
                 Conversation& conversation);

  /// Whether every input has closed, and been used up.
  [[nodiscard]] bool exhausted() const;
  [[nodiscard]] std::uint64_t last_utterance() const { return last_utterance_; }
  /// Counts speech as played, which makes room to read more.
  void note(const Frame& frame);

 private:
  struct Command {
    bool interrupt = false;
    double at = 0;
  };

  [[nodiscard]] Command parse_command(const std::string& line) const;
  void take_speech(std::int64_t frame, Conversation& conversation);
  void take_commands(std::int64_t frame, Conversation& conversation);

  int rate_;
  std::filesystem::path control_path_;
  Inlet speak_;
  Inlet listen_;
  Inlet control_;
  std::optional<Command> waiting_;
  int lines_ = 0;
  std::optional<Utterance> utterance_;
  std::uint64_t last_utterance_ = 0;
  std::int64_t queued_samples_ = 0;
  std::int64_t last_speech_frame_ = 0;
};

}  // namespace embodiedhead::tools
