#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "stream/scheduler.hpp"

/// Conversations in DualTalk's form: STEM_speaker1 and STEM_speaker2, each as .wav and .npz.
namespace embodiedhead::data {

/// One side of a conversation.
struct Clip {
  std::string name;
  std::filesystem::path voice;
  std::filesystem::path motion;
  std::filesystem::path partner_voice;
  std::filesystem::path partner_motion;  ///< Empty if there is none.
};

struct SkippedClip {
  std::string name;
  std::string reason;
};

struct Split {
  std::vector<Clip> clips;
  std::vector<SkippedClip> skipped;
};

/// Opens no file. Throws if no clip has both voices and its own motion.
Split list_split(const std::filesystem::path& folder);

/// What a model hears of a clip: its own voice while it speaks, and otherwise the partner's.
struct Dialogue {
  std::vector<float> samples;
  std::vector<stream::Label> labels;

  /// Before the start and after the end, it listens to silence.
  [[nodiscard]] std::vector<stream::Label> labels_from(std::int64_t start,
                                                       std::int64_t frames) const;
  [[nodiscard]] stream::Window window(std::int64_t start, std::int64_t frames,
                                      stream::Margins margins) const;
};

Dialogue read_dialogue(const Clip& clip);

}  // namespace embodiedhead::data
