#pragma once

#include <embodiedhead/frame.hpp>

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "api/resampler.hpp"
#include "stream/timeline.hpp"

namespace embodiedhead::detail {

/// A conversation's utterances, at their own rate. Any thread adds to it. The thread that makes
/// frames calls `feed`, then `play`, once for each.
class SpeechQueue {
 public:
  explicit SpeechQueue(int rate) : rate_(rate) {}

  std::uint64_t open();
  void push(std::uint64_t id, std::span<const float> samples);
  void end(std::uint64_t id);
  std::uint64_t interrupt();

  /// Carries out any interrupt, and gives the timeline the speech that it will soon need. Returns
  /// whether that speech stops at an utterance's end.
  bool feed(stream::Timeline& timeline, std::int64_t frame, std::vector<Event>& events);
  /// Fills in the frame's sound, as its state demands, and reports what starts or finishes.
  void play(Frame& frame, std::vector<float>& sound, std::vector<Event>& events);

 private:
  struct Entry {
    std::uint64_t id = 0;
    std::deque<float> unplayed;
    bool ended = false;
    std::int64_t samples_played = 0;
    std::int64_t samples_resampled = 0;
    std::int64_t frames_played = 0;
    std::int64_t frames_fed = 0;
    bool all_fed = false;

    [[nodiscard]] std::int64_t samples() const { return samples_played + std::ssize(unplayed); }
  };

  Entry* find(std::uint64_t id);
  void feed_from(Entry& entry, stream::Timeline& timeline);
  void finish_front(std::int64_t frame, bool interrupted, std::vector<Event>& events);
  void finish_played(std::int64_t frame, std::vector<Event>& events);

  int rate_;
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::uint64_t last_opened_ = 0;
  std::uint64_t last_interrupted_ = 0;
  std::int64_t queued_samples_ = 0;
  std::int64_t frames_ahead_ = 0;       ///< Fed and not yet played.
  std::optional<Resampler> resampler_;  ///< Of the utterance being fed.
  std::vector<float> resampled_;
};

}  // namespace embodiedhead::detail
