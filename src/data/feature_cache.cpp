#include "data/feature_cache.hpp"

#include "api/sha256.hpp"
#include "base/files.hpp"
#include "base/progress.hpp"
#include "base/workers.hpp"
#include "data/take_sound.hpp"
#include "nn/runtime.hpp"
#include "speech/hubert.hpp"

namespace embodiedhead::data {
namespace {

namespace fs = std::filesystem;

constexpr auto kStored = at::kBFloat16;

std::string fingerprint(const std::vector<Take>& takes, const EncoderConfig& config) {
  Sha256 hash;
  hash.add(Json(config).dump());
  for (const Take& take : takes) {
    hash.add(Json({take.seed, take.augmented, take.windows}).dump());
    for (const auto& piece : take.pieces) {
      hash.add(std::format("{} {} {} {} {}", piece.sound.filename().string(),
                           fs::file_size(piece.sound), piece.start, piece.frames, piece.speed));
    }
  }
  return hash.hex().substr(0, 16);
}

Tensor encode_take(const Take& take, const speech::SpeechEncoder& encoder,
                   stream::Margins margins) {
  const c10::InferenceMode inference;
  const nn::ThreadLimit one_thread(1);
  stream::Scheduler scheduler(margins);
  scheduler.speak(take_sound(take));
  std::vector<Tensor> features;
  for (const auto frames : take.windows) {
    const Tensor samples = to_tensor(scheduler.next(frames).samples).unsqueeze(0);
    features.push_back(speech::window_features(encoder, samples, margins.context).flatten());
  }
  return at::cat(features).to(kStored);
}

void build(const fs::path& path, const std::vector<Take>& takes,
           const speech::SpeechEncoder& encoder, stream::Margins margins, int threads,
           const ProgressCallback& progress) {
  fs::create_directories(path.parent_path());
  PendingFile file(path);
  in_order(
      takes.size(), threads, [&](std::size_t i) { return encode_take(takes[i], encoder, margins); },
      [&](int64_t done, const Tensor& features) {
        file.write({static_cast<const char*>(features.const_data_ptr()), features.nbytes()});
        report(progress, {"Caching speech features", done, std::ssize(takes)});
      });
  file.commit();
}

}  // namespace

std::vector<CachedWindow> cache_features(const std::vector<Take>& takes,
                                         const EncoderConfig& config,
                                         const fs::path& encoder_folder,
                                         const fs::path& cache_folder, int threads,
                                         const ProgressCallback& progress) {
  const auto encoder = speech::load_hubert(encoder_folder, config.layers, nn::fastest_on(at::kCPU));
  const auto path = cache_folder / std::format("features-{}.bf16", fingerprint(takes, config));
  if (!fs::exists(path)) build(path, takes, *encoder, config.margins(), threads, progress);

  const auto stored = static_cast<int64_t>(fs::file_size(path) / at::elementSize(kStored));
  const Tensor all = at::from_file(path.string(), /*shared=*/false, stored, kStored);
  std::vector<CachedWindow> windows;
  int64_t offset = 0;
  for (std::size_t take = 0; take < takes.size(); ++take) {
    int64_t start = 0;
    for (const auto frames : takes[take].windows) {
      const std::array shape{int64_t{std::ssize(config.layers)},
                             2 * (frames + config.lookahead_frames), encoder->width()};
      const int64_t size = c10::multiply_integers(shape);
      if (offset + size > stored) bad_file(path, "is cut short; delete it");
      windows.push_back({take, start, frames, all.narrow(0, offset, size).view(shape)});
      offset += size;
      start += frames;
    }
  }
  return windows;
}

}  // namespace embodiedhead::data
