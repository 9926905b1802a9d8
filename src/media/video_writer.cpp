#include "media/video_writer.hpp"

extern "C" {
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
}

#include <algorithm>
#include <numeric>

#include "base/clock.hpp"
#include "base/fail.hpp"
#include "media/muxer.hpp"

namespace embodiedhead::media {
namespace {

Owned<AVCodecContext> new_encoder(const char* name) {
  const AVCodec* codec = avcodec_find_encoder_by_name(name);
  if (codec == nullptr) fail(ErrorKind::io, "this FFmpeg was built without {}", name);
  return own(avcodec_alloc_context3(codec));
}

Owned<AVCodecContext> h264_encoder(const char* name, const VideoOptions& options) {
  auto codec = new_encoder(name);
  codec->width = codec->height = options.size;
  codec->pix_fmt = AV_PIX_FMT_YUV420P;
  codec->time_base = {1, kFrameRate};
  codec->framerate = {kFrameRate, 1};
  codec->color_range = AVCOL_RANGE_MPEG;
  codec->colorspace = AVCOL_SPC_BT709;
  codec->color_primaries = AVCOL_PRI_BT709;
  codec->color_trc = AVCOL_TRC_BT709;
  codec->gop_size = (options.live ? 2 : 10) * kFrameRate;
  return codec;
}

Owned<AVCodecContext> nvenc(const VideoOptions& options) {
  auto codec = h264_encoder("h264_nvenc", options);
  codec->bit_rate = 0;  // So that only the quality counts.
  av_opt_set_int(codec->priv_data, "gpu", options.gpu, 0);
  av_opt_set(codec->priv_data, "rc", "vbr", 0);
  av_opt_set(codec->priv_data, "cq", "21", 0);
  if (options.live) {
    codec->max_b_frames = 0;
    av_opt_set(codec->priv_data, "tune", "ll", 0);
    av_opt_set(codec->priv_data, "delay", "0", 0);
  }
  return codec;
}

/// Data-centre cards have no NVENC, others limit its sessions, and all refuse small pictures.
bool nvenc_opens(const VideoOptions& options) {
  return options.gpu >= 0 && avcodec_find_encoder_by_name("h264_nvenc") != nullptr &&
         avcodec_open2(nvenc(options).get(), nullptr, nullptr) >= 0;
}

Owned<AVCodecContext> video_encoder(const VideoOptions& options) {
  require(options.size % 2 == 0, "video needs an even size, not {}", options.size);
  if (nvenc_opens(options)) return nvenc(options);
  auto codec = h264_encoder("libx264", options);
  codec->thread_count = std::max(1, options.threads / 2);
  av_opt_set(codec->priv_data, "preset", "superfast", 0);
  av_opt_set(codec->priv_data, "crf", "19", 0);
  if (options.live) av_opt_set(codec->priv_data, "tune", "zerolatency", 0);
  return codec;
}

Owned<AVCodecContext> sound_encoder(const VideoOptions& options) {
  auto codec = new_encoder("aac");
  const void* list = nullptr;
  int count = 0;
  avcodec_get_supported_config(codec.get(), nullptr, AV_CODEC_CONFIG_SAMPLE_RATE, 0, &list, &count);
  const std::span rates(static_cast<const int*>(list), count);
  codec->sample_rate = std::ranges::count(rates, options.rate) > 0 ? options.rate : 48000;
  codec->time_base = {1, codec->sample_rate};
  codec->sample_fmt = AV_SAMPLE_FMT_FLTP;
  av_channel_layout_default(&codec->ch_layout, options.channels);
  codec->bit_rate = std::int64_t{options.channels} * std::min(96000, 4 * codec->sample_rate);
  av_opt_set(codec->priv_data, "aac_coder", "fast", 0);
  return codec;
}

}  // namespace

class VideoWriter::Encoders {
 public:
  Encoders(const std::string& destination, const VideoOptions& options)
      : video_(video_encoder(options)),
        sound_(sound_encoder(options)),
        muxer_(destination, options.live),
        video_stream_(muxer_.add(*video_)),
        sound_stream_(muxer_.add(*sound_)) {
    SwrContext* converter = nullptr;
    muxer_.check(swr_alloc_set_opts2(&converter, &sound_->ch_layout, sound_->sample_fmt,
                                     sound_->sample_rate, &sound_->ch_layout, AV_SAMPLE_FMT_FLT,
                                     options.rate, 0, nullptr));
    converter_.reset(converter);
    muxer_.check(swr_init(converter));

    yuv_->format = video_->pix_fmt;
    yuv_->width = yuv_->height = options.size;
    yuv_->pts = 0;
    muxer_.check(av_frame_get_buffer(yuv_.get(), 0));
    muxer_.start(std::lcm(sound_->sample_rate, kFrameRate));
  }

  void write_picture(const Frame& frame) {
    std::array<std::uint8_t*, 4> planes{};
    std::array<int, 4> strides{};
    muxer_.check(av_image_fill_arrays(planes.data(), strides.data(), frame.pixels.data(),
                                      video_->pix_fmt, frame.size, frame.size, /*align=*/1));
    muxer_.check(av_frame_make_writable(yuv_.get()));
    av_image_copy2(yuv_->data, yuv_->linesize, planes.data(), strides.data(), video_->pix_fmt,
                   frame.size, frame.size);
    muxer_.encode(*video_, video_stream_, yuv_.get());
    ++yuv_->pts;
  }

  /// Null `samples` mean the end.
  void write_sound(const float* samples, std::size_t size) {
    const int channels = sound_->ch_layout.nb_channels;
    const auto count = static_cast<int>(size) / channels;
    const int room = swr_get_out_samples(converter_.get(), count);
    const std::size_t held = planes_[0].size();
    std::array<std::uint8_t*, 2> ends{};
    for (int c = 0; c < channels; ++c) {
      planes_.at(c).resize(held + room);
      ends.at(c) = reinterpret_cast<std::uint8_t*>(planes_.at(c).data() + held);
    }
    const auto* input = reinterpret_cast<const std::uint8_t*>(samples);
    const int made = swr_convert(converter_.get(), ends.data(), room,
                                 samples == nullptr ? nullptr : &input, count);
    muxer_.check(made);
    for (int c = 0; c < channels; ++c) planes_.at(c).resize(held + made);
    while (std::ssize(planes_[0]) >= (samples == nullptr ? 1 : sound_->frame_size)) encode_block();
  }

  void finish() {
    write_sound(nullptr, 0);
    muxer_.encode(*sound_, sound_stream_, nullptr);
    muxer_.encode(*video_, video_stream_, nullptr);
    muxer_.finish();
  }

 private:
  void encode_block() {
    const auto block = own(av_frame_alloc());
    block->format = sound_->sample_fmt;
    block->nb_samples = std::min(static_cast<int>(planes_[0].size()), sound_->frame_size);
    block->pts = samples_written_;
    muxer_.check(av_channel_layout_copy(&block->ch_layout, &sound_->ch_layout));
    muxer_.check(av_frame_get_buffer(block.get(), 0));
    for (int c = 0; c < sound_->ch_layout.nb_channels; ++c) {
      auto& plane = planes_.at(c);
      std::transform(plane.begin(), plane.begin() + block->nb_samples,
                     reinterpret_cast<float*>(block->data[c]),
                     [](float sample) { return std::clamp(sample, -1.0F, 1.0F); });
      plane.erase(plane.begin(), plane.begin() + block->nb_samples);
    }
    samples_written_ += block->nb_samples;
    muxer_.encode(*sound_, sound_stream_, block.get());
  }

  Owned<AVCodecContext> video_;
  Owned<AVCodecContext> sound_;
  Muxer muxer_;
  int video_stream_;
  int sound_stream_;
  Owned<AVFrame> yuv_ = own(av_frame_alloc());
  Owned<SwrContext> converter_;
  std::array<std::vector<float>, 2> planes_;
  std::int64_t samples_written_ = 0;
};

VideoWriter::VideoWriter(const std::string& destination, const VideoOptions& options)
    : encoders_(std::make_unique<Encoders>(destination, options)), backlog_(8) {}

VideoWriter::~VideoWriter() = default;

void VideoWriter::write(Frame frame, std::vector<float> sound) {
  backlog_.add([this, frame = std::move(frame), sound = std::move(sound)]() mutable {
    encoders_->write_picture(std::exchange(frame, {}));
    if (!sound.empty()) encoders_->write_sound(sound.data(), sound.size());
  });
}

void VideoWriter::finish() {
  backlog_.wait();
  encoders_->finish();
}

}  // namespace embodiedhead::media
