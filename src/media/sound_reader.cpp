#include "media/sound_reader.hpp"

#include <sndfile.hh>

#include <algorithm>
#include <cmath>

#include <embodiedhead/limits.hpp>

#include "api/resampler.hpp"
#include "base/fail.hpp"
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
  }

  bool decode(std::vector<float>& samples) override {
    const AVFrame* frame = decoder_.next();
    if (frame == nullptr) return false;
    av_frame_unref(converted_.get());
    converted_->format = AV_SAMPLE_FMT_FLT;
    converted_->sample_rate = rate;
    av_channel_layout_default(&converted_->ch_layout, channels);
    const auto input = own(av_frame_clone(frame));
    if (input->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC) {
      av_channel_layout_default(&input->ch_layout, frame->ch_layout.nb_channels);
    }
    int status = swr_convert_frame(converter_.get(), converted_.get(), input.get());
    if (status == AVERROR_INPUT_CHANGED) {
      swr_close(converter_.get());
      status = swr_convert_frame(converter_.get(), converted_.get(), input.get());
    }
    decoder_.check(status);
    const auto* first = reinterpret_cast<const float*>(converted_->data[0]);
    samples.insert(samples.end(), first, first + std::ptrdiff_t{converted_->nb_samples} * channels);
    return true;
  }

 private:
  Decoder decoder_;
  Owned<SwrContext> converter_ = own(swr_alloc());
  Owned<AVFrame> converted_ = own(av_frame_alloc());
};

/// For the research and sampler formats that FFmpeg lacks.
class SndfileSource final : public SoundReader::Source {
 public:
  explicit SndfileSource(SndfileHandle file) : file_(std::move(file)) {
    rate = file_.samplerate();
    channels = file_.channels();
    seconds = static_cast<double>(file_.frames()) / rate;
  }

  bool decode(std::vector<float>& samples) override {
    std::vector<float> block(std::size_t{4096} * channels);
    block.resize(file_.read(block.data(), std::ssize(block)));
    samples.insert(samples.end(), block.begin(), block.end());
    return !block.empty();
  }

 private:
  SndfileHandle file_;
};

std::unique_ptr<SoundReader::Source> open_source(const std::filesystem::path& path) {
  try {
    return std::make_unique<FfmpegSource>(path);
  } catch (const Error&) {
    if (!std::filesystem::is_regular_file(path)) throw;
    const SndfileHandle file(std::filesystem::absolute(path).string());
    if (file.error() != 0 || file.channels() > 2) throw;
    return std::make_unique<SndfileSource>(file);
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
  if (!std::all_of(waiting_.begin() + checked, waiting_.end(),
                   [](float sample) { return std::isfinite(sample); })) {
    bad_file(path_, "holds samples that are NaN or infinite");
  }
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

std::vector<float> read_mono(const std::filesystem::path& path, double rate) {
  SoundReader reader(path);
  const auto samples = reader.read(std::numeric_limits<int>::max());
  return resample(Downmix(reader.channels())(samples), reader.rate(), rate);
}

}  // namespace embodiedhead::media
