#include "stream/timeline.hpp"

#include <algorithm>

#include "base/clock.hpp"

namespace embodiedhead::stream {
namespace {

constexpr std::int64_t kShortWindow = 5;    // For listening, waiting, and an utterance's start.
constexpr std::int64_t kStartFrames = 4;    // Enough to ride out 80 ms of jitter in a live voice.
constexpr std::int64_t kResumeFrames = 12;  // After running dry, wait longer rather than stutter.
constexpr std::int64_t kShortLead = 3;      // How early a short window is begun,
constexpr std::int64_t kWholeLead = 24;     // and a whole one.
constexpr int kEchoFrames = 12;             // The speakers, the room and the microphone's buffer.
constexpr int kStalledFrames = 6;           // A microphone this late is taken to be silent.

std::int64_t longest_within(std::int64_t frames) {
  return *(std::ranges::upper_bound(kWindowLengths, frames) - 1);
}

std::int64_t shortest_holding(std::int64_t frames) {
  return *std::ranges::lower_bound(kWindowLengths, frames);
}

}  // namespace

Timeline::Timeline(WindowQueue& queue, Sampling sampling, Windows windows)
    : animator_(&queue.animator()),
      queue_(&queue),
      windows_(windows),
      scheduler_(animator_->stages().margins),
      played_(animator_->at_rest({})),
      values_(animator_->stages().coding.layout().size()) {
  played_.sampling = sampling;
}

void Timeline::listen(std::span<const float> samples) {
  if (samples.empty()) return;
  unheard_frames_ = 0;
  // The head must not nod along to its own voice.
  scheduler_.listen(echo_frames_ > 0 ? std::span<const float>(std::vector<float>(samples.size()))
                                     : samples);
}

void Timeline::interrupt() {
  scheduler_.drop_speech();
  starved_ = false;
  const auto only_listens = [](const Planned& planned) {
    return std::ranges::count(planned.states, State::listening) == std::ssize(planned.states);
  };
  if (!std::ranges::all_of(planned_, only_listens)) planned_.clear();
}

std::int64_t Timeline::frames_to_start() const {
  return kStartFrames + animator_->stages().margins.lookahead;
}

std::int64_t Timeline::frames_planned() const {
  return planned_.empty() ? 0 : std::ssize(planned_.front().states);
}

bool Timeline::speech_ready(bool complete) const {
  const std::int64_t needed = starved_ ? kResumeFrames : kWindowLengths.front();
  return scheduler_.speech_frames() >=
         (complete ? 1 : needed + animator_->stages().margins.lookahead);
}

void Timeline::drop_trailing_wait() {
  while (!planned_.empty() && planned_.back().states.back() != State::speaking) {
    planned_.back().states.pop_back();
    if (planned_.back().states.empty()) planned_.pop_back();
  }
}

void Timeline::plan(bool complete) {
  const bool speech = windows_ == Windows::growing && speech_ready(complete);
  if (speech) drop_trailing_wait();
  if (planned_.size() > 1) return;

  const std::int64_t left = frames_planned();
  if (windows_ == Windows::whole) {
    if (left <= kWholeLead) submit(scheduler_.next(kLongestWindow), State::speaking);
  } else if (speech) {
    plan_speech(complete);
  } else if (complete) {
    starved_ = false;
    if (left <= kShortLead) submit(scheduler_.next(kShortWindow), State::speaking);
  } else if (left == 0 || (left == 1 && starved_)) {
    starved_ = true;
    submit(scheduler_.pause(kShortWindow), State::buffering);
  }
}

void Timeline::plan_speech(bool complete) {
  const std::int64_t left = frames_planned();
  const std::int64_t queued = scheduler_.speech_frames();
  const std::int64_t usable = queued - (complete ? 0 : animator_->stages().margins.lookahead);
  // The window now playing hides the work on one up to two and a half times as long.
  std::int64_t frames = longest_within(std::max(kShortWindow, left * 5 / 2));
  if (usable < frames) {
    // More may come in time. Shorter windows than the lead would only add to the work.
    if (!complete && left > 1 && (left > kShortLead || usable <= left)) return;
    frames = complete ? shortest_holding(std::max(usable, kShortWindow)) : longest_within(usable);
  }
  starved_ = false;
  scheduler_.speak_first();
  submit(scheduler_.next(frames), State::speaking);
  // What follows the speech was heard long before it would play, so only its start is kept.
  planned_.back().states.resize(std::min(frames, queued + kShortWindow));
}

void Timeline::remember(Request& request, const Planned& planned, std::size_t frames) const {
  const auto width = animator_->stages().coding.size();
  const auto codes =
      std::span(queue_->wait(planned.ticket)).subspan(planned.played * width, frames * width);
  request.history.insert(request.history.end(), codes.begin(), codes.end());
  request.history.erase(request.history.begin(), request.history.begin() + std::ssize(codes));
  for (std::size_t i = 0; i < frames; ++i) {
    request.history_labels.erase(request.history_labels.begin());
    request.history_labels.push_back(planned.states[i] == State::listening ? Label::listen
                                                                           : Label::speak);
    ++request.first_frame;
  }
}

void Timeline::submit(Window window, State speech) {
  Request request = played_;
  if (!planned_.empty()) remember(request, planned_.front(), planned_.front().states.size());
  Planned next;
  for (const Label label : window.labels) {
    next.states.push_back(label == Label::speak ? speech : State::listening);
  }
  request.window = std::move(window);
  next.ticket = queue_->add(std::move(request), frames_planned());
  unfinished_.add(next.ticket->over());
  planned_.push_back(std::move(next));
}

State Timeline::next(bool speech_complete, std::span<float> motion) {
  if (unheard_frames_ == kStalledFrames) {
    scheduler_.listen(std::array<float, kFrameSamples>{});
  } else {
    ++unheard_frames_;
  }
  plan(speech_complete);  // The window to play, if there is none.
  plan(speech_complete);  // The one after it.

  Planned& current = planned_.front();
  const State state = current.states.front();
  const motion::Coding& coding = animator_->stages().coding;
  const std::vector before(played_.history.end() - coding.size(), played_.history.end());
  remember(played_, current, 1);
  current.states.pop_front();
  ++current.played;
  if (current.states.empty()) planned_.pop_front();
  echo_frames_ = state == State::speaking ? kEchoFrames : std::max(echo_frames_ - 1, 0);

  const auto codes = std::span(played_.history).last(coding.size());
  if (std::exchange(state_, state) == state) {
    coding.advance(codes, values_);
  } else {
    coding.advance(coding.eased(before, codes), values_);
  }
  std::ranges::copy(values_, motion.begin());
  coding.layout().settle(motion);
  return state;
}

}  // namespace embodiedhead::stream
