#include <embodiedhead/conversation.hpp>

#include "api/conversation_state.hpp"
#include "api/samples.hpp"

namespace embodiedhead {

Utterance& Utterance::operator=(Utterance&& other) noexcept {
  if (this == &other) return *this;
  end();
  queue_ = std::move(other.queue_);
  id_ = other.id_;
  return *this;
}

void Utterance::push(std::span<const float> samples) {
  if (const auto queue = queue_.lock()) queue->push(id_, samples);
}

void Utterance::push(std::span<const std::int16_t> samples) { push(to_floats(samples)); }

void Utterance::end() noexcept {
  if (const auto queue = queue_.lock()) queue->end(id_);
}

Conversation::Conversation(std::unique_ptr<detail::ConversationState> state)
    : state_(std::move(state)) {}
Conversation::Conversation(Conversation&& other) noexcept = default;
Conversation& Conversation::operator=(Conversation&& other) noexcept = default;
Conversation::~Conversation() = default;

void Conversation::listen(std::span<const float> samples) { state_->listen(samples); }

void Conversation::listen(std::span<const std::int16_t> samples) { listen(to_floats(samples)); }

Utterance Conversation::speak() {
  Utterance utterance;
  utterance.id_ = state_->speech()->open();
  utterance.queue_ = state_->speech();
  return utterance;
}

std::uint64_t Conversation::interrupt() { return state_->speech()->interrupt(); }

Frame Conversation::next_frame() {
  Frame frame = advance();
  draw(frame);
  return frame;
}

Frame Conversation::advance() { return state_->advance(); }

void Conversation::draw(Frame& frame) { state_->draw({&frame, 1}); }

void Conversation::draw(std::span<Frame> frames) { state_->draw(frames); }

const ConversationOptions& Conversation::options() const { return state_->options(); }

}  // namespace embodiedhead
