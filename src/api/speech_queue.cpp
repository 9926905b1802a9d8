#include "api/speech_queue.hpp"

#include <embodiedhead/limits.hpp>

#include "api/samples.hpp"
#include "base/clock.hpp"

namespace embodiedhead::detail {
namespace {

/// The window now playing, the next, and the lookahead, with some to spare.
constexpr std::int64_t kFeedAhead = 2 * stream::kLongestWindow + 25;
constexpr std::size_t kMostUtterances = 100'000;

}  // namespace

std::uint64_t SpeechQueue::open() {
  const std::scoped_lock lock(mutex_);
  if (entries_.size() >= kMostUtterances) {
    fail(ErrorKind::limit, "{} utterances are already waiting", kMostUtterances);
  }
  entries_.push_back({.id = ++last_opened_});
  return last_opened_;
}

SpeechQueue::Entry* SpeechQueue::find(std::uint64_t id) {
  if (id <= last_interrupted_ || entries_.empty() || id < entries_.front().id) return nullptr;
  return &entries_[id - entries_.front().id];
}

void SpeechQueue::push(std::uint64_t id, std::span<const float> samples) {
  check_samples(samples);
  const std::scoped_lock lock(mutex_);
  if (id <= last_interrupted_) return;
  Entry* entry = find(id);
  require(entry != nullptr && !entry->ended, "utterance {} has already ended", id);
  if (queued_samples_ + std::ssize(samples) > std::int64_t{kLongestQueueSeconds} * rate_) {
    fail(ErrorKind::limit, "no more than {} s of speech may wait to be played",
         kLongestQueueSeconds);
  }
  entry->unplayed.insert(entry->unplayed.end(), samples.begin(), samples.end());
  queued_samples_ += std::ssize(samples);
}

void SpeechQueue::end(std::uint64_t id) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = find(id)) entry->ended = true;
}

std::uint64_t SpeechQueue::interrupt() {
  const std::scoped_lock lock(mutex_);
  return last_interrupted_ = last_opened_;
}

void SpeechQueue::finish_front(std::int64_t frame, bool interrupted, std::vector<Event>& events) {
  const Entry& entry = entries_.front();
  events.push_back({EventKind::speech_finished, entry.id, frame,
                    entry.samples_played * 1000 / rate_, interrupted});
  queued_samples_ -= std::ssize(entry.unplayed);
  entries_.pop_front();
}

void SpeechQueue::finish_played(std::int64_t frame, std::vector<Event>& events) {
  while (!entries_.empty() && entries_.front().all_fed && entries_.front().unplayed.empty()) {
    finish_front(frame, /*interrupted=*/false, events);
  }
}

void SpeechQueue::feed_from(Entry& entry, stream::Timeline& timeline) {
  if (!resampler_) resampler_.emplace(rate_, kModelRate);
  const std::int64_t until =
      std::min(entry.samples(), first_sample(entry.frames_fed + kFeedAhead - frames_ahead_, rate_));
  if (until > entry.samples_resampled) {
    const auto at = [&](auto sample) {
      return entry.unplayed.begin() + (sample - entry.samples_played);
    };
    resampler_->push(std::vector(at(entry.samples_resampled), at(until)), resampled_);
    entry.samples_resampled = until;
  }
  entry.all_fed = entry.ended && entry.samples_resampled == entry.samples();
  if (entry.all_fed) {
    resampler_->finish(resampled_);
    resampler_.reset();
    resampled_.resize((frames_holding(entry.samples(), rate_) - entry.frames_fed) * kFrameSamples);
  }
  const std::int64_t frames = std::ssize(resampled_) / kFrameSamples;
  if (!entry.all_fed && entry.frames_fed + frames < timeline.frames_to_start()) return;
  timeline.speak(std::span(resampled_).first(frames * kFrameSamples));
  resampled_.erase(resampled_.begin(), resampled_.begin() + frames * kFrameSamples);
  entry.frames_fed += frames;
  frames_ahead_ += frames;
}

bool SpeechQueue::feed(stream::Timeline& timeline, std::int64_t frame, std::vector<Event>& events) {
  const std::scoped_lock lock(mutex_);
  if (!entries_.empty() && entries_.front().id <= last_interrupted_) {
    timeline.interrupt();
    resampler_.reset();
    resampled_.clear();
    frames_ahead_ = 0;
    while (!entries_.empty() && entries_.front().id <= last_interrupted_) {
      finish_front(frame, /*interrupted=*/true, events);
    }
  }
  bool complete = true;
  for (Entry& entry : entries_) {
    if (!entry.all_fed) feed_from(entry, timeline);
    if (entry.all_fed) continue;
    complete = entry.frames_fed == 0;
    break;
  }
  finish_played(frame, events);  // Empty utterances.
  return complete;
}

void SpeechQueue::play(Frame& frame, std::vector<float>& sound, std::vector<Event>& events) {
  const auto silence_for = [&](std::int64_t index) {
    sound.assign(first_sample(index + 1, rate_) - first_sample(index, rate_), 0);
  };
  if (frame.state != State::speaking) {
    silence_for(frame.index);
    return;
  }
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_.front();
  if (entry.frames_played == 0)
    events.push_back({EventKind::speech_started, entry.id, frame.index});
  silence_for(entry.frames_played++);
  frame.utterance = entry.id;
  frame.speech_samples = std::min(std::ssize(sound), std::ssize(entry.unplayed));
  std::copy_n(entry.unplayed.begin(), frame.speech_samples, sound.begin());
  entry.unplayed.erase(entry.unplayed.begin(), entry.unplayed.begin() + frame.speech_samples);
  entry.samples_played += frame.speech_samples;
  queued_samples_ -= frame.speech_samples;
  --frames_ahead_;
  finish_played(frame.index, events);
}

}  // namespace embodiedhead::detail
