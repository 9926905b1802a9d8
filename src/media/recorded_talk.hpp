#pragma once

#include <embodiedhead/conversation.hpp>

#include <deque>
#include <filesystem>
#include <optional>

#include "api/resampler.hpp"
#include "media/sound_reader.hpp"
#include "media/turns.hpp"

namespace embodiedhead::media {

struct TalkFiles {
  std::filesystem::path speak;   ///< The agent's voice. Either sound may be left out.
  std::filesystem::path listen;  ///< The user's, on the same timeline.
  std::filesystem::path labels;
};

/// Plays sound files into a conversation, reading only a few seconds ahead.
class RecordedTalk {
 public:
  explicit RecordedTalk(const TalkFiles& files);

  /// Of the sound track, and of both of the conversation's inputs.
  [[nodiscard]] int rate() const { return main().rate(); }
  [[nodiscard]] int channels() const { return main().channels(); }
  /// An estimate, or 0 if there is none.
  [[nodiscard]] double seconds() const;

  /// Pushes what the next frame needs, and returns that frame's sound track: both voices,
  /// interleaved. It is empty once the files have ended.
  std::vector<float> feed(Conversation& conversation);
  /// Only the sound track, for frames that need no conversation.
  std::vector<float> next_sound();

 private:
  struct Slice {
    std::vector<float> track;
    std::vector<float> voice;
    std::vector<float> user;
  };

  [[nodiscard]] const SoundReader& main() const { return speak_ ? *speak_ : *listen_; }
  [[nodiscard]] bool speaking(std::int64_t frame) const;
  bool read_slice();
  std::vector<float> read_user(std::int64_t count);

  std::unique_ptr<SoundReader> speak_;
  std::unique_ptr<SoundReader> listen_;
  Downmix voice_mix_;
  Downmix user_mix_;
  std::optional<Resampler> user_resampler_;
  std::vector<float> user_;
  std::optional<Turns> turns_;  ///< Without them, every frame is speaking.
  std::deque<Slice> ahead_;
  bool ended_ = false;
  std::int64_t frame_ = 0;
  std::int64_t pushed_ = 0;  ///< The first frame whose voice has not been pushed.
  std::optional<Utterance> utterance_;
};

}  // namespace embodiedhead::media
