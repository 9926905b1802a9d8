#pragma once

#include <embodiedhead/progress.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

namespace embodiedhead::media {

/// Streams any sound file that FFmpeg or libsndfile reads, at its own rate. More than two
/// channels are mixed down to two.
class SoundReader {
 public:
  /// Throws if the file is not sound, or holds no samples.
  explicit SoundReader(std::filesystem::path path);
  SoundReader(const SoundReader&) = delete;
  SoundReader& operator=(const SoundReader&) = delete;
  ~SoundReader();

  [[nodiscard]] int rate() const;
  [[nodiscard]] int channels() const;
  /// The file's own estimate, or 0 if it has none.
  [[nodiscard]] double seconds() const;

  /// The next `count` samples of each channel, interleaved. There are fewer only at the end.
  std::vector<float> read(std::int64_t count);

  class Source;

 private:
  void fill(std::size_t size);

  std::filesystem::path path_;
  std::unique_ptr<Source> source_;
  std::vector<float> waiting_;
  bool ended_ = false;
};

/// Mixes a stream down to one channel, in which a channel wired backwards does not cancel the
/// other.
class Downmix {
 public:
  explicit Downmix(int channels) : channels_(channels) {}

  std::vector<float> operator()(std::span<const float> interleaved);

 private:
  int channels_;
  double agreement_ = 0;
  double energy_ = 0;
};

/// Throws now what reading the whole file later would. A pipe is left alone.
void check_sound(const std::filesystem::path& path, const ProgressCallback& progress);

/// A whole file, in mono at `rate`.
std::vector<float> read_mono(const std::filesystem::path& path, double rate);

}  // namespace embodiedhead::media
