#include "media/decoder.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
}

#include <algorithm>
#include <array>
#include <vector>

#include "base/fail.hpp"
#include "base/files.hpp"

namespace embodiedhead::media {
namespace {

namespace fs = std::filesystem;

constexpr double kLongestDelay = 60;

}  // namespace

void check_pixels(std::int64_t pixels, const fs::path& origin) {
  if (pixels > 0 && pixels <= kMostPixels) return;
  bad_file(origin, "is damaged, or has more than {} megapixels", kMostPixels / 1'000'000);
}

void check_riff_length(const fs::path& path) {
  constexpr std::uintmax_t kUnknown = 1'000'000'000;  // Streaming writers put a huge length.
  constexpr std::uintmax_t kSlack = 64;               // Others miscount their own header.
  if (std::error_code missing; path == "-" || !fs::is_regular_file(path, missing)) return;
  std::array<char, 8> start{};
  open_input(path).read(start.data(), start.size());
  const std::uintmax_t stated = AV_RL32(&start[4]);
  if (std::string_view(start.data(), 4) == "RIFF" && stated < kUnknown &&
      stated > fs::file_size(path) + kSlack) {
    bad_file(path, "is cut short: it has {} of its {} bytes", fs::file_size(path), stated + 8);
  }
}

Decoder::Decoder(fs::path path, AVMediaType type) : path_(std::move(path)) {
  const char* wanted = type == AVMEDIA_TYPE_AUDIO ? "sound" : "video";
  open_container(wanted);
  find_streams();
  const AVCodec* decoder = nullptr;
  const int index = av_find_best_stream(format_.get(), type, -1, -1, &decoder, 0);
  if (index == AVERROR_STREAM_NOT_FOUND) bad_file(path_, "holds no {}", wanted);
  check(index);
  stream_ = format_->streams[index];
  codec_ = own(avcodec_alloc_context3(decoder));
  check(avcodec_parameters_to_context(codec_.get(), stream_->codecpar));
  if (type == AVMEDIA_TYPE_VIDEO) check_pixels(std::int64_t{codec_->width} * codec_->height, path_);
  codec_->max_pixels = kMostPixels;
  codec_->pkt_timebase = stream_->time_base;
  check(avcodec_open2(codec_.get(), decoder, nullptr));
}

// We open the bytes ourselves and allow no protocol after that, so a name is never a URL or a
// pattern, and a playlist cannot lead to another file.
void Decoder::open_container(const char* wanted) {
  AVIOContext* bytes = nullptr;
  check(avio_open(&bytes, (path_ == "-" ? "pipe:0" : "file:" + path_.string()).c_str(),
                  AVIO_FLAG_READ));
  bytes_.reset(bytes);
  if (path_ != "-" && fs::is_directory(path_)) bad_file(path_, "is a folder, not a file");
  check_riff_length(path_);
  const AVInputFormat* kind = nullptr;
  if (av_probe_input_buffer2(bytes, &kind, "", nullptr, 0, 0) < 0) {
    bad_file(path_, "{}",
             bytes->bytes_read == 0 ? "is empty" : std::format("not a {} file", wanted));
  }
  AVFormatContext* format = own(avformat_alloc_context()).release();
  format->pb = bytes;
  av_opt_set(format, "protocol_whitelist", "none", 0);
  if (avformat_open_input(&format, "", kind, nullptr) < 0)
    bad_file(path_, "is damaged or cut short, or only names other files ({})", kind->name);
  format_.reset(format);
}

// This decodes a little of every stream, so each needs the limit.
void Decoder::find_streams() {
  std::vector<AVDictionary*> options(format_->nb_streams);
  for (auto& each : options) av_dict_set_int(&each, "max_pixels", kMostPixels, 0);
  const int status =
      avformat_find_stream_info(format_.get(), options.empty() ? nullptr : options.data());
  for (auto& each : options) av_dict_free(&each);
  check(status);
}

void Decoder::check(int status) const {
  if (status == AVERROR_INVALIDDATA || status == AVERROR_EOF)
    bad_file(path_, "is damaged or cut short");
  if (status < 0) bad_file(path_, "{}", describe_status(status));
}

double Decoder::seconds() const {
  return format_->duration > 0 ? static_cast<double>(format_->duration) / AV_TIME_BASE : 0;
}

double Decoder::delay() const {
  if (stream_->start_time == AV_NOPTS_VALUE || format_->start_time == AV_NOPTS_VALUE) return 0;
  const double late = static_cast<double>(stream_->start_time) * av_q2d(stream_->time_base) -
                      static_cast<double>(format_->start_time) / AV_TIME_BASE;
  return late > 0 && late < kLongestDelay ? late : 0;
}

double Decoder::pixel_shape() const {
  const double shape = av_q2d(av_guess_sample_aspect_ratio(format_.get(), stream_, nullptr));
  return shape >= 0.25 && shape <= 4 ? shape : 1;
}

/// The next of any stream's. Returns false at the end.
bool Decoder::read_packet() {
  av_packet_unref(packet_.get());
  const int status = av_read_frame(format_.get(), packet_.get());
  if (status != AVERROR_EOF) {
    check(status);
    const double tick = av_q2d(format_->streams[packet_->stream_index]->time_base);
    const std::int64_t start = packet_->pts != AV_NOPTS_VALUE ? packet_->pts : packet_->dts;
    const double end = static_cast<double>(start) + static_cast<double>(packet_->duration);
    seconds_read_ = std::max(seconds_read_, start == AV_NOPTS_VALUE ? seconds() : end * tick);
    return true;
  }
  // Only a length that the header states is a promise, and in a pipe not even that.
  const bool stated = format_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
                      (bytes_->seekable & AVIO_SEEKABLE_NORMAL) != 0;
  if (stated && seconds_read_ < std::min(seconds() - 0.3, 0.98 * seconds()))
    bad_file(path_, "is cut short: it has {:.1f} of its {:.1f} s", seconds_read_, seconds());
  return false;
}

void Decoder::skim() {
  while (read_packet()) {
  }
}

void Decoder::feed() {
  bool more = false;
  while ((more = read_packet()) && packet_->stream_index != stream_->index) {
  }
  if (more && damaged_) check(AVERROR_INVALIDDATA);
  tolerate(avcodec_send_packet(codec_.get(), more ? packet_.get() : nullptr));
}

// A broadcast is joined in the middle of a picture, and MP3s joined end to end have tags between
// their frames. Any other packet may be bad only if it is the last: a tag, or half a sample.
void Decoder::tolerate(int status) {
  if (status != AVERROR_INVALIDDATA) {
    check(status);
  } else if (begun_ && codec_->codec_id != AV_CODEC_ID_MP3) {
    damaged_ = true;
  }
}

const AVFrame* Decoder::next() {
  int status = 0;
  while ((status = avcodec_receive_frame(codec_.get(), frame_.get())) < 0 &&
         status != AVERROR_EOF) {
    if (status == AVERROR(EAGAIN)) {
      feed();
    } else {
      tolerate(status);
    }
  }
  if (status == AVERROR_EOF) return nullptr;
  begun_ = true;
  return frame_.get();
}

}  // namespace embodiedhead::media
