#include "data/dualtalk.hpp"

#include <algorithm>
#include <set>

#include "base/clock.hpp"
#include "base/fail.hpp"
#include "base/files.hpp"
#include "media/sound_reader.hpp"
#include "media/turns.hpp"

namespace embodiedhead::data {
namespace {

namespace fs = std::filesystem;
using stream::Label;

template <typename T>
std::vector<T> padded_part(const std::vector<T>& all, std::int64_t start, std::int64_t count,
                           T fill) {
  std::vector<T> part(count, fill);
  const auto first = std::max<std::int64_t>(start, 0);
  const auto last = std::min<std::int64_t>(start + count, std::ssize(all));
  if (first < last)
    std::copy(all.begin() + first, all.begin() + last, part.begin() + (first - start));
  return part;
}

std::vector<float> levels_of(std::span<const float> samples) {
  std::vector<float> levels;
  for (; !samples.empty(); samples = samples.subspan(kFrameSamples)) {
    levels.push_back(media::level_of(samples.first(kFrameSamples)));
  }
  return levels;
}

}  // namespace

Split list_split(const fs::path& folder) {
  std::set<std::string> names;
  for (const char* extension : {".wav", ".npz"}) {
    for (const auto& file : list_files(folder, extension)) names.insert(file.stem().string());
  }
  Split split;
  for (const std::string& name : names) {
    if (!name.ends_with("_speaker1") && !name.ends_with("_speaker2")) {
      split.skipped.push_back({name, "its name does not end in _speaker1 or _speaker2"});
      continue;
    }
    const std::string partner = name.substr(0, name.size() - 1) + (name.back() == '1' ? '2' : '1');
    Clip clip{name, folder / (name + ".wav"), folder / (name + ".npz"), folder / (partner + ".wav"),
              folder / (partner + ".npz")};
    if (!fs::exists(clip.partner_motion)) clip.partner_motion.clear();
    const std::array needed{clip.motion, clip.voice, clip.partner_voice};
    const auto* missing =
        std::ranges::find_if(needed, [](const auto& path) { return !fs::exists(path); });
    if (missing == needed.end()) {
      split.clips.push_back(std::move(clip));
    } else {
      split.skipped.push_back({name, "there is no " + missing->filename().string()});
    }
  }
  if (split.clips.empty()) {
    bad_file(folder, "holds no clip: each needs NAME_speaker1.wav, NAME_speaker2.wav and an .npz");
  }
  return split;
}

std::vector<Label> Dialogue::labels_from(std::int64_t start, std::int64_t frames) const {
  return padded_part(labels, start, frames, Label::listen);
}

stream::Window Dialogue::window(std::int64_t start, std::int64_t frames,
                                stream::Margins margins) const {
  return {padded_part(samples, (start - margins.context) * kFrameSamples,
                      (margins.context + frames + margins.lookahead) * kFrameSamples, 0.0F),
          labels_from(start, frames)};
}

Dialogue read_dialogue(const Clip& clip) {
  Dialogue dialogue{.samples = media::read_mono(clip.voice, kModelRate)};
  auto partner = media::read_mono(clip.partner_voice, kModelRate);
  const auto frames =
      frames_holding(std::min(std::ssize(dialogue.samples), std::ssize(partner)), kModelRate);
  dialogue.samples.resize(frames * kFrameSamples);
  partner.resize(frames * kFrameSamples);

  const auto speaks = media::turns_from_levels(levels_of(dialogue.samples), levels_of(partner));
  for (std::int64_t frame = 0; frame < frames; ++frame) {
    dialogue.labels.push_back(speaks[frame] ? Label::speak : Label::listen);
    const std::int64_t first = frame * kFrameSamples;
    if (!speaks[frame]) std::copy_n(&partner[first], kFrameSamples, &dialogue.samples[first]);
  }
  return dialogue;
}

}  // namespace embodiedhead::data
