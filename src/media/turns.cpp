#include "media/turns.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/clock.hpp"
#include "base/fail.hpp"
#include "base/table.hpp"
#include "media/sound_reader.hpp"

namespace embodiedhead::media {
namespace {

constexpr std::ptrdiff_t kLeadFrames = 3;     // The lips open before the sound,
constexpr std::ptrdiff_t kTrailFrames = 5;    // and shut after it.
constexpr std::ptrdiff_t kLongestPause = 15;  // Within one turn.
constexpr float kLeak = 0.25F;                // -12 dB
constexpr float kQuietestVoice = 3e-4F;       // -70 dB

}  // namespace

float level_of(std::span<const float> samples) {
  const auto count = static_cast<float>(samples.size());
  const float mean = std::reduce(samples.begin(), samples.end()) / count;
  float squares = 0;
  for (const float sample : samples) squares += (sample - mean) * (sample - mean);
  return std::sqrt(squares / count);
}

std::vector<float> frame_levels(const std::filesystem::path& path) {
  SoundReader reader(path);
  Downmix downmix(reader.channels());
  std::vector<float> levels;
  while (true) {
    const auto frame = std::ssize(levels);
    const auto samples = downmix(
        reader.read(first_sample(frame + 1, reader.rate()) - first_sample(frame, reader.rate())));
    if (samples.empty()) return levels;
    levels.push_back(level_of(samples));
  }
}

Turns turns_from_levels(std::span<const float> levels, std::span<const float> partner) {
  const auto frames = std::ssize(levels);
  if (frames == 0) return {};
  std::vector<float> sorted(levels.begin(), levels.end());
  std::ranges::sort(sorted);
  // Voice stands clear of the noise floor, and lies within 30 dB of the loudest fifth of a second.
  const float floor = sorted[frames / 20];
  const float loud = sorted[std::max<std::ptrdiff_t>(frames - 5, frames / 2)];
  const float threshold = std::max({2.5F * floor, 0.03F * loud, kQuietestVoice});

  Turns turns(frames);
  std::ptrdiff_t last_voice = -kLongestPause - 2;
  for (std::ptrdiff_t frame = 0; frame < frames; ++frame) {
    const bool leaked = !partner.empty() && levels[frame] < kLeak * partner[frame];
    if (levels[frame] < threshold || leaked) continue;
    const auto from = frame - last_voice <= kLongestPause + 1 ? last_voice : frame - kLeadFrames;
    std::fill(turns.begin() + std::max<std::ptrdiff_t>(from, 0),
              turns.begin() + std::min(frame + kTrailFrames + 1, frames), true);
    last_voice = frame;
  }
  return turns;
}

void apply_labels(const std::filesystem::path& path, Turns& turns) {
  const auto frame_at = [&](double seconds) {
    return turns.begin() +
           std::lround(std::min(seconds * kFrameRate, static_cast<double>(turns.size())));
  };
  Table table(path);
  bool labelled = false;
  while (const auto next = table.next()) {
    const Row& row = *next;
    // Audacity follows a label with a line of frequencies if it has a spectral selection.
    if (row.word(0) == "\\" || row.word(0).starts_with("start")) continue;
    const double start = row.number(0);
    const double end = row.number(1);
    const std::string& label = row.word(2);
    if (label != "speak" && label != "listen") {
      bad_file(row.origin, R"(the label must be "speak" or "listen", not "{}")", label);
    }
    if (start < 0 || end < start) bad_file(row.origin, "times must run forward from 0");
    std::fill(frame_at(start), frame_at(end), label == "speak");
    labelled = true;
  }
  if (!labelled) bad_file(path, "holds no labels");
}

}  // namespace embodiedhead::media
