#include <embodiedhead/player.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "api/samples.hpp"
#include "base/clock.hpp"

namespace embodiedhead {

/// A ring of frames between the thread that makes them and the audio callback. The callback owns
/// the frames from `finished_` up to `made_`, and the maker owns the rest.
class Player::Playback {
 public:
  explicit Playback(Conversation running) : conversation(std::move(running)) {
    make_frame();  // So that there is a picture from the start.
    const std::scoped_lock lock(living().mutex);
    maker_ = std::thread([this] { run(); });
    living().players.insert(this);
  }
  Playback(const Playback&) = delete;
  Playback& operator=(const Playback&) = delete;

  ~Playback() {
    std::unique_lock lock(living().mutex);
    living().players.erase(this);
    lock.unlock();
    stop();
  }

  void interrupt() {
    const std::scoped_lock lock(mutex_);
    muted_through_ = conversation.interrupt();
  }

  template <typename Sample, typename Convert>
  void pull(std::span<Sample> block, Convert convert) noexcept {
    largest_block_ = std::max(largest_block_.load(), std::int64_t{std::ssize(block)});
    while (!block.empty() && finished_ < made_) {
      Slot& slot = slots_[finished_ % kSlots];
      const auto sound = slot.frame.sound.subspan(position_).first(
          std::min(block.size(), slot.frame.sound.size() - position_));
      if (slot.frame.utterance > muted_through_) {
        std::ranges::transform(sound, block.begin(), convert);
        slot.heard =
            std::min<std::int64_t>(slot.heard + std::ssize(sound), slot.frame.speech_samples);
      } else {
        std::ranges::fill(block.first(sound.size()), 0);
      }
      playing_ = finished_.load();
      block = block.subspan(sound.size());
      samples_pulled_ += std::ssize(sound);
      position_ = (position_ + sound.size()) % slot.frame.sound.size();
      if (position_ == 0) ++finished_;
    }
    std::ranges::fill(block, 0);
    wake();
  }

  Frame picture() {
    const std::scoped_lock drawing(picture_mutex_);
    std::unique_lock lock(mutex_);
    if (error_) std::rethrow_exception(error_);
    Frame frame = slots_[playing_ % kSlots].frame;
    lock.unlock();
    if (!shown_.data_owner || shown_.index != frame.index) {
      frame.events = {};
      conversation.draw(frame);
      shown_ = frame;
    }
    return shown_;
  }

  std::vector<Event> take_events() {
    const std::scoped_lock lock(mutex_);
    if (error_) std::rethrow_exception(error_);
    collect_events();
    return std::exchange(events_, {});
  }

  Conversation conversation;

 private:
  static constexpr std::int64_t kSlots = 256;  // Ten seconds, which bounds the size of a block.

  struct Slot {
    Frame frame;
    std::int64_t heard = 0;  ///< Samples of speech that the callback took.
  };

  struct Living {
    std::mutex mutex;
    std::set<Playback*> players;
  };

  /// `exit` stops them before it destroys the statics that LibTorch made while warming up. The list
  /// is never freed, since a global player may go later still.
  static Living& living() {
    static Living* const all = [] {
      std::atexit([] {
        const std::scoped_lock lock(living().mutex);
        for (Playback* player : living().players) player->stop();
      });
      return new Living;
    }();
    return *all;
  }

  void stop() {
    stopping_ = true;
    wake();
    if (maker_.joinable()) maker_.join();
  }

  void wake() noexcept {
    ++pulse_;
    pulse_.notify_one();
  }

  void make_frame() {
    Frame frame = conversation.advance();
    samples_made_ += std::ssize(frame.sound);
    const std::scoped_lock lock(mutex_);
    collect_events();
    slots_[made_ % kSlots] = {std::move(frame)};
    ++made_;
  }

  [[nodiscard]] bool far_enough_ahead() const {
    // One block for the next callback, and a frame's time in which to make more.
    const std::int64_t lead = largest_block_ + first_sample(1, conversation.options().speak_rate);
    return samples_made_ - samples_pulled_ >= lead || made_ - playing_ >= kSlots - 1;
  }

  void run() {
    try {
      while (true) {
        const auto pulse = pulse_.load();
        if (stopping_) return;
        if (far_enough_ahead()) {
          pulse_.wait(pulse);
        } else {
          make_frame();
        }
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      error_ = std::current_exception();
    }
  }

  /// Restates the conversation's events by what was heard, which after an interrupt is less.
  void collect_events() {
    for (; collected_ < finished_; ++collected_) {
      const auto& [frame, heard] = slots_[collected_ % kSlots];
      bool counted = frame.utterance == 0;
      const auto count = [&] {
        heard_ += heard;
        cut_short_ = cut_short_ || heard < frame.speech_samples;
        counted = true;
      };
      for (Event event : frame.events) {
        if (event.kind == EventKind::speech_started) {
          if (heard > 0) events_.push_back(event);
          continue;
        }
        if (event.utterance == frame.utterance) count();
        event.played_ms = std::exchange(heard_, 0) * 1000 / conversation.options().speak_rate;
        event.interrupted = std::exchange(cut_short_, false) || event.interrupted;
        events_.push_back(event);
      }
      if (!counted) count();
    }
  }

  std::array<Slot, kSlots> slots_;
  std::atomic<std::int64_t> made_ = 0;
  std::atomic<std::int64_t> playing_ = 0;
  std::atomic<std::int64_t> finished_ = 0;
  std::atomic<std::int64_t> samples_pulled_ = 0;
  std::atomic<std::int64_t> largest_block_ = 0;
  std::atomic<std::uint64_t> muted_through_ = 0;
  std::atomic<std::uint32_t> pulse_ = 0;
  std::atomic<bool> stopping_ = false;
  std::size_t position_ = 0;       ///< The callback's, within the frame that is playing.
  std::int64_t samples_made_ = 0;  ///< The maker's.

  std::mutex mutex_;  ///< Never taken by the callback.
  std::int64_t collected_ = 0;
  std::int64_t heard_ = 0;
  bool cut_short_ = false;
  std::vector<Event> events_;
  std::exception_ptr error_;

  std::mutex picture_mutex_;
  Frame shown_;
  std::thread maker_;
};

Player::Player(Conversation conversation)
    : playback_(std::make_unique<Playback>(std::move(conversation))) {}
Player::Player(Player&& other) noexcept = default;
Player& Player::operator=(Player&& other) noexcept = default;
Player::~Player() = default;

void Player::listen(std::span<const float> samples) { playback_->conversation.listen(samples); }

void Player::listen(std::span<const std::int16_t> samples) {
  playback_->conversation.listen(samples);
}

Utterance Player::speak() { return playback_->conversation.speak(); }

void Player::interrupt() { playback_->interrupt(); }

void Player::pull(std::span<float> block) noexcept { playback_->pull(block, std::identity()); }

void Player::pull(std::span<std::int16_t> block) noexcept { playback_->pull(block, to_int16); }

Frame Player::picture() { return playback_->picture(); }

std::vector<Event> Player::take_events() { return playback_->take_events(); }

}  // namespace embodiedhead
