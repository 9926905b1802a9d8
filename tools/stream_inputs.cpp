#include "stream_inputs.hpp"

#include <array>

#include "base/clock.hpp"
#include "base/json.hpp"
#include "server/messages.hpp"
#include "signals.hpp"

namespace embodiedhead::tools {
namespace {

constexpr std::size_t kBufferSeconds = 8;
constexpr std::int64_t kMostQueuedSeconds = 600;  // Past this, the voice's writer has to wait.
constexpr std::int64_t kQuietFrames = 12;         // With no control, this ends an utterance.
constexpr std::size_t kLongestLine = 65536;

struct ControlLine {
  std::string command;
  double at = 0;
};
EMBODIEDHEAD_SETTINGS(ControlLine, command, at)

}  // namespace

StreamInputs::StreamInputs(const StreamSources& sources, int rate)
    : rate_(rate),
      control_path_(sources.control),
      speak_(sources.speak, 2 * kBufferSeconds * rate),
      listen_(sources.listen, 2 * kBufferSeconds * rate),
      control_(sources.control, kLongestLine) {}

StreamInputs::Command StreamInputs::parse_command(const std::string& line) const {
  const auto origin = std::format("{}:{}", control_path_.string(), lines_);
  const auto [command, at] = parse_settings<ControlLine>(parse_json(line, origin), origin);
  return {server::is_interrupt(command, origin), at};
}

void StreamInputs::take_speech(std::int64_t frame, Conversation& conversation) {
  for (speak_.read(); speak_.has_samples() && queued_samples_ < kMostQueuedSeconds * rate_;
       speak_.read()) {
    if (!utterance_) utterance_ = conversation.speak();
    last_utterance_ = utterance_->id();
    last_speech_frame_ = frame;
    const auto samples = speak_.take_samples(kBufferSeconds * rate_);
    queued_samples_ += std::ssize(samples);
    utterance_->push(samples);
  }
  const bool quiet = control_.closed() && !waiting_ && frame - last_speech_frame_ >= kQuietFrames;
  if (!speak_.has_samples() && (speak_.closed() || quiet)) utterance_.reset();
}

void StreamInputs::take_commands(std::int64_t frame, Conversation& conversation) {
  while (true) {
    while (!waiting_) {
      const auto line = control_.take_line();
      if (!line) return;
      ++lines_;
      if (line->find_first_not_of(" \t\r\n\xEF\xBB\xBF") != std::string::npos)
        waiting_ = parse_command(*line);
    }
    if (waiting_->at * kFrameRate > static_cast<double>(frame) + 0.5) return;
    if (waiting_->interrupt) {
      conversation.interrupt();
      queued_samples_ = 0;
    }
    utterance_.reset();
    waiting_.reset();
  }
}

void StreamInputs::run_until(std::chrono::steady_clock::time_point deadline, std::int64_t frame,
                             Conversation& conversation) {
  do {
    Inlet::wait(std::array<const Inlet*, 3>{&speak_, &listen_, &control_}, deadline);
    // In this order, speech written before a command is always taken before it.
    control_.read();
    take_speech(frame, conversation);
    take_commands(frame, conversation);
    listen_.read();
  } while (std::chrono::steady_clock::now() < deadline && !stop_requested());

  // A live microphone is heard as it comes. A recording arrives all at once, and is paced.
  const bool recorded = listen_.closed() || listen_.full();
  conversation.listen(
      listen_.take_samples(recorded ? first_sample(frame + 1, rate_) - first_sample(frame, rate_)
                                    : kBufferSeconds * rate_));
}

void StreamInputs::note(const Frame& frame) { queued_samples_ -= frame.speech_samples; }

bool StreamInputs::exhausted() const {
  return speak_.closed() && !speak_.has_samples() && listen_.closed() && !listen_.has_samples() &&
         control_.closed() && !waiting_;
}

}  // namespace embodiedhead::tools
