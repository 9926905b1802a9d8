#include "data/feature_cache.hpp"

#include "api/sha256.hpp"
#include "base/files.hpp"
#include "base/progress.hpp"
#include "base/workers.hpp"
#include "data/take_sound.hpp"
#include "nn/runtime.hpp"
#include "speech/hubert.hpp"
#include "speech/loudness.hpp"

namespace embodiedhead::data {
namespace {

namespace fs = std::filesystem;

constexpr auto kStored = at::kBFloat16;

/// A recording that has been edited often keeps its size.
std::string version_of(const fs::path& path) {
  return std::format("{} {} {}", path.filename().string(), fs::file_size(path),
                     fs::last_write_time(path).time_since_epoch().count());
}

std::string fingerprint(std::span<const Take> takes, const EncoderConfig& config,
                        const fs::path& encoder_folder) {
  Sha256 hash;
  hash.add(Json(config).dump());
  if (config.sha256.empty()) hash.add(version_of(encoder_folder / "model.safetensors"));
  for (const Take& take : takes) {
    hash.add(Json({take.seed, take.augmented, take.rough, take.windows}).dump());
    for (const auto& piece : take.pieces) {
      hash.add(std::format("{} {} {} {}", version_of(piece.sound), piece.start, piece.frames,
                           piece.speed));
    }
  }
  return hash.hex().substr(0, 16);
}

/// One kind of thing that is kept of each window.
struct Store {
  const char* name;
  std::function<Tensor(const Tensor& samples)> measure;
  std::vector<int64_t> shape;  ///< With -1 for the number of features.
  Tensor CachedWindow::* member;
};

Tensor measure_take(const Take& take, const Store& store, stream::Margins margins) {
  const c10::InferenceMode inference;
  const nn::ThreadLimit one_thread(1);
  stream::Scheduler scheduler(margins);
  scheduler.speak(take_sound(take));
  std::vector<Tensor> parts;
  parts.reserve(take.windows.size());
  for (const auto frames : take.windows) {
    parts.push_back(
        store.measure(to_tensor(scheduler.next(frames).samples).unsqueeze(0)).flatten());
  }
  return at::cat(parts).to(kStored);
}

void build(const fs::path& path, std::span<const Take> takes, const Store& store,
           stream::Margins margins, int threads, const ProgressCallback& progress) {
  make_folder(path.parent_path());
  PendingFile file(path);
  const std::string task = std::format("Caching speech {}", store.name);
  in_order(
      takes.size(), threads, [&](std::size_t i) { return measure_take(takes[i], store, margins); },
      [&](int64_t done, const Tensor& values) {
        file.write({static_cast<const char*>(values.const_data_ptr()), values.nbytes()});
        report(progress, {task, done, std::ssize(takes)});
      });
  file.commit();
}

void map_file(const fs::path& path, const Store& store, int64_t lookahead,
              std::span<CachedWindow> windows) {
  const auto stored = static_cast<int64_t>(fs::file_size(path) / at::elementSize(kStored));
  const Tensor all = at::from_file(path.string(), /*shared=*/false, stored, kStored);
  int64_t offset = 0;
  for (CachedWindow& window : windows) {
    const int64_t size = -c10::multiply_integers(store.shape) * 2 * (window.frames + lookahead);
    if (offset + size > stored) bad_file(path, "is cut short; delete it");
    window.*store.member = all.narrow(0, offset, size).view(store.shape);
    offset += size;
  }
}

}  // namespace

std::vector<CachedWindow> cache_features(const std::vector<Take>& takes,
                                         const EncoderConfig& config,
                                         const fs::path& encoder_folder,
                                         const fs::path& cache_folder, int threads,
                                         const ProgressCallback& progress) {
  const auto encoder = speech::load_hubert(encoder_folder, config.layers, nn::fastest_on(at::kCPU));
  const int64_t context = config.context_frames;
  const std::array stores{
      Store{"features",
            [&](const Tensor& x) { return speech::window_features(*encoder, x, context); },
            {std::ssize(config.layers), -1, encoder->width()},
            &CachedWindow::features},
      Store{"loudness",
            [&](const Tensor& x) { return speech::window_loudness(x, context); },
            {-1, speech::kLoudnessSteps},
            &CachedWindow::loudness}};

  std::vector<CachedWindow> windows;
  for (std::size_t take = 0; take < takes.size();) {
    const std::size_t first_take = take;
    const std::size_t first_window = windows.size();
    for (; take < takes.size() && takes[take].corpus == takes[first_take].corpus; ++take) {
      int64_t start = 0;
      for (const auto frames : takes[take].windows) {
        windows.push_back({take, std::exchange(start, start + frames), frames});
      }
    }
    const auto corpus = std::span(takes).subspan(first_take, take - first_take);
    for (const Store& store : stores) {
      const auto path = cache_folder / std::format("{}-{}.bf16", store.name,
                                                   fingerprint(corpus, config, encoder_folder));
      if (!fs::exists(path)) build(path, corpus, store, config.margins(), threads, progress);
      map_file(path, store, config.lookahead_frames, std::span(windows).subspan(first_window));
    }
  }
  return windows;
}

}  // namespace embodiedhead::data
