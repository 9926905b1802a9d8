#include "media/sound_reader.hpp"

extern "C" {
#include <libavutil/opt.h>
}

#include <sndfile.hh>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include <embodiedhead/limits.hpp>

#include "api/resampler.hpp"
#include "api/samples.hpp"
#include "base/fail.hpp"
#include "base/progress.hpp"
#include "media/decoder.hpp"

namespace embodiedhead::media {

class SoundReader::Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Appends some samples, or returns false at the end.
  virtual bool decode(std::vector<float>& samples) = 0;

  int rate = 0;
  int channels = 0;
  double seconds = 0;
};

namespace {

class FfmpegSource final : public SoundReader::Source {
 public:
  explicit FfmpegSource(const std::filesystem::path& path) : decoder_(path, AVMEDIA_TYPE_AUDIO) {
    rate = decoder_.codec().sample_rate;
    channels = std::clamp(decoder_.codec().ch_layout.nb_channels, 1, 2);
    seconds = decoder_.seconds();
    // FFmpeg keeps a mix of many channels from clipping only when it makes integers.
    av_opt_set_double(converter_.get(), "rematrix_maxval", 1, 0);
  }

  bool decode(std::vector<float>& samples) override {
    const AVFrame* frame = decoder_.next();
    if (frame == nullptr) {
      drain(samples);
      return false;
    }
    // A sound track that starts late stays in step with its pictures.
    if (std::exchange(first_, false))
      samples.resize(samples.size() + std::lround(decoder_.delay() * rate) * channels);
    const auto input = own(av_frame_clone(frame));
    if (input->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC) {
      av_channel_layout_default(&input->ch_layout, frame->ch_layout.nb_channels);
    }
    int status = convert(input.get(), samples);
    if (status == AVERROR_INPUT_CHANGED) {
      drain(samples);
      status = convert(input.get(), samples);
    }
    decoder_.check(status);
    return true;
  }

 private:
  int convert(const AVFrame* input, std::vector<float>& samples) {
    av_frame_unref(converted_.get());
    converted_->format = AV_SAMPLE_FMT_FLT;
    converted_->sample_rate = rate;
    av_channel_layout_default(&converted_->ch_layout, channels);
    const int status = swr_convert_frame(converter_.get(), converted_.get(), input);
    const auto* first = reinterpret_cast<const float*>(converted_->data[0]);
    if (status >= 0)
      samples.insert(samples.end(), first,
                     first + std::ptrdiff_t{converted_->nb_samples} * channels);
    return status;
  }

  /// It holds samples back where a joined file changes its rate.
  void drain(std::vector<float>& samples) {
    if (swr_is_initialized(converter_.get()) != 0) decoder_.check(convert(nullptr, samples));
    swr_close(converter_.get());
  }

  bool first_ = true;
  Decoder decoder_;
  Owned<SwrContext> converter_ = own(swr_alloc());
  Owned<AVFrame> converted_ = own(av_frame_alloc());
};

/// For the research and sampler formats that FFmpeg lacks.
class SndfileSource final : public SoundReader::Source {
 public:
  SndfileSource(SndfileHandle file, std::filesystem::path path)
      : file_(std::move(file)), path_(std::move(path)) {
    rate = file_.samplerate();
    channels = file_.channels();
    seconds = static_cast<double>(file_.frames()) / rate;
  }

  bool decode(std::vector<float>& samples) override {
    std::vector<float> block(std::size_t{4096} * channels);
    block.resize(file_.read(block.data(), std::ssize(block)));
    if (file_.error() != 0) bad_file(path_, "{}", file_.strError());
    samples.insert(samples.end(), block.begin(), block.end());
    return !block.empty();
  }

 private:
  SndfileHandle file_;
  std::filesystem::path path_;
};

std::unique_ptr<SoundReader::Source> open_source(const std::filesystem::path& path) {
  try {
    return std::make_unique<FfmpegSource>(path);
  } catch (const Error&) {
    if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) throw;
    check_riff_length(path);
    static std::mutex opening;  // A failure to open is kept in globals.
    const std::scoped_lock lock(opening);
    const SndfileHandle file(std::filesystem::absolute(path).string());
    if (file.error() != 0 || file.channels() > 2) throw;
    return std::make_unique<SndfileSource>(file, path);
  }
}

}  // namespace

SoundReader::SoundReader(std::filesystem::path path)
    : path_(std::move(path)), source_(open_source(path_)) {
  if (rate() < kLowestRate || rate() > kHighestRate) {
    bad_file(path_, "its rate of {} Hz is outside {} to {}", rate(), kLowestRate, kHighestRate);
  }
  fill(1);
  if (waiting_.empty()) bad_file(path_, "holds no samples");
}

SoundReader::~SoundReader() = default;

int SoundReader::rate() const { return source_->rate; }

int SoundReader::channels() const { return source_->channels; }

double SoundReader::seconds() const { return source_->seconds; }

void SoundReader::fill(std::size_t size) {
  const auto checked = std::ssize(waiting_);
  while (!ended_ && waiting_.size() < size) ended_ = !source_->decode(waiting_);
  if (!is_sound(std::span(waiting_).subspan(checked)))
    bad_file(path_, "holds samples that are NaN, infinite or far too large");
}

std::vector<float> SoundReader::read(std::int64_t count) {
  fill(count * channels());
  const auto end = waiting_.begin() + std::min(count * channels(), std::ssize(waiting_));
  std::vector<float> samples(waiting_.begin(), end);
  waiting_.erase(waiting_.begin(), end);
  return samples;
}

std::vector<float> Downmix::operator()(std::span<const float> interleaved) {
  if (channels_ == 1) return {interleaved.begin(), interleaved.end()};
  std::vector<float> mono(interleaved.size() / 2);
  for (std::size_t i = 0; i < mono.size(); ++i) {
    const float left = interleaved[2 * i];
    const float right = interleaved[2 * i + 1];
    agreement_ += left * right;
    energy_ += left * left + right * right;
    mono[i] = (agreement_ < -0.25 * energy_ ? left - right : left + right) / 2;
  }
  return mono;
}

void check_sound(const std::filesystem::path& path, const ProgressCallback& progress) {
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) return;
  SoundReader reader(path);
  for (std::int64_t seconds = 0; !reader.read(reader.rate()).empty(); ++seconds)
    report(progress, {"Checking the sound", seconds, std::lround(reader.seconds())});
}

std::vector<float> read_mono(const std::filesystem::path& path, double rate) {
  SoundReader reader(path);
  const auto samples = reader.read(std::numeric_limits<int>::max());
  return resample(Downmix(reader.channels())(samples), reader.rate(), rate);
}

}  // namespace embodiedhead::media
