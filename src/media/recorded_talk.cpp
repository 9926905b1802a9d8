#include "media/recorded_talk.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/fail.hpp"

namespace embodiedhead::media {
namespace {

/// More than a conversation looks ahead, so its frames are as if the whole file had been queued.
constexpr std::size_t kReadAhead = 250;

std::unique_ptr<SoundReader> open_if_named(const std::filesystem::path& path) {
  return path.empty() ? nullptr : std::make_unique<SoundReader>(path);
}

}  // namespace

RecordedTalk::RecordedTalk(const TalkFiles& files)
    : speak_(open_if_named(files.speak)),
      listen_(open_if_named(files.listen)),
      voice_mix_(speak_ ? speak_->channels() : 1),
      user_mix_(listen_ ? listen_->channels() : 1) {
  require(speak_ || listen_, "name a sound file to speak, or one to listen to with --listen");
  if (speak_ && listen_) user_resampler_.emplace(listen_->rate(), rate());
  if (!listen_ && files.labels.empty()) return;
  turns_.emplace();
  if (speak_) {
    require(std::filesystem::is_regular_file(files.speak),
            "{}: finding turns reads the speech twice, so it cannot be a pipe",
            files.speak.string());
    turns_ = turns_from_levels(frame_levels(files.speak));
  }
  if (!files.labels.empty()) apply_labels(files.labels, *turns_);
}

double RecordedTalk::seconds() const {
  return std::max(main().seconds(), listen_ ? listen_->seconds() : 0);
}

bool RecordedTalk::speaking(std::int64_t frame) const {
  return !turns_ || (frame < std::ssize(*turns_) && (*turns_)[frame]);
}

std::vector<float> RecordedTalk::read_user(std::int64_t count) {
  while (user_resampler_ && std::ssize(user_) < count) {
    const auto samples = user_mix_(listen_->read(count));
    user_resampler_->push(samples, user_);
    if (!samples.empty()) continue;
    user_resampler_->finish(user_);
    user_resampler_.reset();
  }
  const auto end = user_.begin() + std::min<std::int64_t>(count, std::ssize(user_));
  std::vector<float> samples(user_.begin(), end);
  user_.erase(user_.begin(), end);
  return samples;
}

bool RecordedTalk::read_slice() {
  const std::int64_t frame = frame_ + std::ssize(ahead_);
  const std::int64_t count = first_sample(frame + 1, rate()) - first_sample(frame, rate());
  Slice slice{.track = (speak_ ? speak_ : listen_)->read(count)};
  if (speak_) {
    slice.voice = voice_mix_(slice.track);
    slice.user = read_user(count);
    const std::size_t mixed = slice.user.size() * channels();
    slice.track.resize(std::max(slice.track.size(), mixed));
    for (std::size_t i = 0; i < mixed; ++i) slice.track[i] += slice.user[i / channels()];
  } else {
    slice.user = user_mix_(slice.track);
  }
  if (slice.track.empty()) return false;
  ahead_.push_back(std::move(slice));
  return true;
}

std::vector<float> RecordedTalk::feed(Conversation& conversation) {
  while (!ended_ && ahead_.size() < kReadAhead) ended_ = !read_slice();
  if (ahead_.empty()) return {};

  if (!utterance_ && pushed_ <= frame_ && speaking(frame_)) {
    utterance_ = conversation.speak();
    pushed_ = frame_;
  }
  if (utterance_) {
    const std::int64_t read = frame_ + std::ssize(ahead_);
    for (; pushed_ < read && speaking(pushed_); ++pushed_)
      utterance_->push(ahead_[pushed_ - frame_].voice);
    if (pushed_ < read || ended_) utterance_.reset();
  }
  conversation.listen(ahead_.front().user);
  return next_sound();
}

std::vector<float> RecordedTalk::next_sound() {
  if (ahead_.empty() && (ended_ || !read_slice())) return {};
  auto track = std::move(ahead_.front().track);
  ahead_.pop_front();
  ++frame_;
  return track;
}

}  // namespace embodiedhead::media
