#include "data/take.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/clock.hpp"
#include "base/fail.hpp"
#include "base/files.hpp"

namespace embodiedhead::data {
namespace {

namespace fs = std::filesystem;
using head::arkit::Pose;

constexpr std::int64_t kTakeFrames = std::int64_t{30} * kFrameRate;

struct Recording {
  fs::path sound;
  std::vector<Phone> phones;
  Track tracked;
  bool held_out = false;
  fs::path pictures;

  [[nodiscard]] float frames() const {
    return phones.empty() ? static_cast<float>(tracked.cols()) : phones.back().end * kFrameRate;
  }
};

std::vector<Recording> read_corpus(const CorpusConfig& corpus, const Folders& folders,
                                   const head::Layout& layout) {
  const bool aligned = corpus.targets == "phones" || corpus.targets == "tracked-lips";
  require(!aligned || layout.name == "arkit", "lips from phones need the arkit layout");
  auto folder = folders.data / corpus.folder;
  // Synthesised recordings lie with the prepared files, as the data may be read-only.
  if (!fs::exists(folder) && fs::exists(folders.prepared / corpus.folder))
    folder = folders.prepared / corpus.folder;
  const std::set<std::string> sidecars{".csv", ".json", ".lab",      ".safetensors", ".srt",
                                       ".tsv", ".txt",  ".textgrid", ".vtt"};
  std::map<fs::path, fs::path> sounds;
  for (const auto& path : list_files(folder)) {
    if (!sidecars.contains(extension_of(path))) sounds[path.stem()] = path;
  }

  std::vector<Recording> recordings;
  for (auto path : list_files(folders.prepared / corpus.folder, aligned ? ".lab" : ".csv")) {
    const auto name = path.stem();
    if (!sounds.contains(name)) bad_file(path, "has no recording in {}", folder.string());
    Recording& recording = recordings.emplace_back(sounds[name]);
    if (aligned) recording.phones = read_phones(path);
    if (corpus.targets != "phones") {
      recording.tracked = read_track(path.replace_extension(".csv"), layout);
    }
    if (fs::exists(path.replace_extension(".safetensors"))) recording.pictures = path;
    recording.held_out = std::ranges::any_of(
        corpus.held_out, [&](const auto& start) { return name.string().starts_with(start); });
  }
  if (recordings.empty()) bad_file(folders.prepared / corpus.folder, "holds no targets");
  return recordings;
}

void append(Take& take, const Recording& recording, const head::Layout& layout, Random& random) {
  // Speed moves pitch and formants too, so each speed is a new voice.
  const float speed = take.augmented && random.chance(0.65) ? random.uniform(0.86, 1.2) : 1;
  const float longest_pause = random.chance(take.rough ? 0.4F : 0.12F) ? 120 : 12;
  const auto pause = static_cast<std::int64_t>(random.uniform(0, longest_pause));
  const bool aligned = !recording.phones.empty();
  const std::int64_t start = take.motion.cols() + (aligned ? pause : 0);
  const auto frames = static_cast<std::int64_t>(std::ceil(recording.frames() / speed));
  take.pieces.push_back({recording.sound, start, frames, speed, recording.pictures});
  take.motion.conservativeResizeLike(Track::Zero(layout.size(), start + frames));
  for (std::int64_t i = 0; i < frames && recording.tracked.size() > 0; ++i) {
    take.motion.col(start + i) = at_frame(recording.tracked, static_cast<double>(i) * speed);
  }
  const float offset = static_cast<float>(start) / kFrameRate;
  for (const Phone& phone : recording.phones) {
    take.phones.push_back({offset + phone.start / speed, offset + phone.end / speed, phone.name});
  }
}

void cut_into_windows(Take& take, const std::vector<WindowShare>& shares, Random& random) {
  std::int64_t frames = 0;
  while (frames < take.motion.cols())
    frames += take.windows.emplace_back(draw_window(shares, random));
  const auto known = take.motion.cols();
  take.motion.conservativeResize(Eigen::NoChange, frames);
  take.motion.rightCols(frames - known).colwise() = take.motion.col(known - 1).eval();
}

void shape_lips(Take& take, bool tracked) {
  const auto gaps = tracked ? lip_gaps(take.motion) : std::vector<float>();
  std::ranges::copy(lips_from_phones(take.phones, take.motion.cols(), gaps),
                    reinterpret_cast<Pose*>(take.motion.data()));
}

}  // namespace

std::int64_t draw_window(const std::vector<WindowShare>& shares, Random& random) {
  const auto rate = [](const WindowShare& w) { return w.share / static_cast<float>(w.frames); };
  float total = 0;
  for (const auto& window : shares) total += rate(window);
  float draw = random.uniform(0, total);
  return std::find_if(shares.begin(), shares.end() - 1,
                      [&](const auto& window) { return (draw -= rate(window)) < 0; })
      ->frames;
}

std::vector<Take> plan_takes(const DataConfig& config, const Folders& folders,
                             const head::Layout& layout) {
  std::vector<Take> takes;
  Random random{0};
  for (const CorpusConfig& corpus : config.corpora) {
    const auto recordings = read_corpus(corpus, folders, layout);
    // The last pass is over the held-out recordings, as they are.
    for (int pass = 0; pass <= corpus.passes; ++pass) {
      const bool held_out = pass == corpus.passes;
      std::vector<const Recording*> waiting;
      for (const auto& recording : recordings) {
        if (recording.held_out == held_out) waiting.push_back(&recording);
      }
      random.shuffle(waiting);
      while (!waiting.empty()) {
        Take take{.seed = random.bits(),
                  .repeats = held_out ? 1 : corpus.repeats,
                  .augmented = config.augment && !held_out,
                  .held_out = held_out,
                  .rough = corpus.rough,
                  .corpus = static_cast<std::size_t>(&corpus - config.corpora.data())};
        // Tracked heads would jump at a join, so each such recording is a take of its own.
        do {
          append(take, *waiting.back(), layout, random);
          waiting.pop_back();
        } while (!waiting.empty() && !take.phones.empty() && take.motion.cols() < kTakeFrames);
        cut_into_windows(take, config.windows, random);
        if (!take.phones.empty()) shape_lips(take, corpus.targets == "tracked-lips");
        takes.push_back(std::move(take));
      }
    }
  }
  return takes;
}

}  // namespace embodiedhead::data
