#include "media/video_writer.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/clock.hpp"
#include "media/codecs.hpp"
#include "media/muxer.hpp"

namespace embodiedhead::media {

class VideoWriter::Encoders {
 public:
  Encoders(const std::string& destination, const VideoOptions& options)
      : muxer_(destination, options.live),
        video_(video_encoder(muxer_.container(), options)),
        sound_(sound_encoder(muxer_.container(), options)),
        video_stream_(muxer_.add(*video_)),
        sound_stream_(muxer_.add(*sound_)) {
    SwrContext* converter = nullptr;
    muxer_.check(swr_alloc_set_opts2(&converter, &sound_->ch_layout, sound_->sample_fmt,
                                     sound_->sample_rate, &sound_->ch_layout, AV_SAMPLE_FMT_FLT,
                                     options.rate, 0, nullptr));
    converter_.reset(converter);
    muxer_.check(swr_init(converter));

    yuv_->format = video_->pix_fmt;
    yuv_->width = options.width;
    yuv_->height = options.height;
    yuv_->colorspace = video_->colorspace;
    yuv_->color_range = video_->color_range;
    yuv_->quality = video_->global_quality;
    yuv_->pts = 0;
    muxer_.check(av_frame_get_buffer(yuv_.get(), 0));
    muxer_.start(std::lcm(sound_->sample_rate, kFrameRate));
  }

  void write_picture(const Frame& frame) {
    muxer_.check(av_frame_make_writable(yuv_.get()));
    if (frame.channels == 4) {
      if (rgba_->data[0] == nullptr) {
        rgba_->format = AV_PIX_FMT_RGBA;
        rgba_->width = frame.size;
        rgba_->height = frame.height;
        muxer_.check(av_frame_get_buffer(rgba_.get(), 0));
      }
      copy_into(*rgba_, frame);
      muxer_.check(sws_scale_frame(scaler_.get(), yuv_.get(), rgba_.get()));
    } else {
      copy_into(*yuv_, frame);
    }
    muxer_.encode(*video_, video_stream_, yuv_.get());
    ++yuv_->pts;
  }

  /// Null `samples` mean the end.
  void write_sound(const float* samples, std::size_t size) {
    const auto count = static_cast<int>(size) / sound_->ch_layout.nb_channels;
    const int room = swr_get_out_samples(converter_.get(), count) + 1;
    const auto block = sound_block(room);
    const auto* input = reinterpret_cast<const std::uint8_t*>(samples);
    const int made = swr_convert(converter_.get(), block->data, room,
                                 samples == nullptr ? nullptr : &input, count);
    muxer_.check(made);
    muxer_.check(av_audio_fifo_write(waiting_.get(), reinterpret_cast<void**>(block->data), made));
    while (av_audio_fifo_size(waiting_.get()) >= (samples == nullptr ? 1 : sound_->frame_size))
      encode_block();
  }

  void finish() {
    write_sound(nullptr, 0);
    muxer_.encode(*sound_, sound_stream_, nullptr);
    muxer_.encode(*video_, video_stream_, nullptr);
    muxer_.finish();
  }

 private:
  void copy_into(AVFrame& picture, const Frame& frame) const {
    const auto format = static_cast<AVPixelFormat>(picture.format);
    std::array<std::uint8_t*, 4> planes{};
    std::array<int, 4> strides{};
    muxer_.check(av_image_fill_arrays(planes.data(), strides.data(), frame.pixels.data(), format,
                                      frame.size, frame.height, /*align=*/1));
    av_image_copy2(picture.data, picture.linesize, planes.data(), strides.data(), format,
                   frame.size, frame.height);
  }

  [[nodiscard]] Owned<AVFrame> sound_block(int samples) const {
    auto block = own(av_frame_alloc());
    block->format = sound_->sample_fmt;
    block->nb_samples = samples;
    muxer_.check(av_channel_layout_copy(&block->ch_layout, &sound_->ch_layout));
    muxer_.check(av_frame_get_buffer(block.get(), 0));
    return block;
  }

  void encode_block() {
    const auto block =
        sound_block(std::min(av_audio_fifo_size(waiting_.get()), sound_->frame_size));
    muxer_.check(av_audio_fifo_read(waiting_.get(), reinterpret_cast<void**>(block->data),
                                    block->nb_samples));
    block->pts = samples_written_;
    samples_written_ += block->nb_samples;
    muxer_.encode(*sound_, sound_stream_, block.get());
  }

  Muxer muxer_;
  Owned<AVCodecContext> video_;
  Owned<AVCodecContext> sound_;
  int video_stream_;
  int sound_stream_;
  Owned<SwsContext> scaler_ = own(sws_alloc_context());
  Owned<AVFrame> rgba_ = own(av_frame_alloc());
  Owned<AVFrame> yuv_ = own(av_frame_alloc());
  Owned<SwrContext> converter_;
  Owned<AVAudioFifo> waiting_ =
      own(av_audio_fifo_alloc(sound_->sample_fmt, sound_->ch_layout.nb_channels, 1));
  std::int64_t samples_written_ = 0;
};

VideoWriter::VideoWriter(const std::string& destination, const VideoOptions& options)
    : encoders_(std::make_unique<Encoders>(destination, options)), backlog_(8) {}

VideoWriter::~VideoWriter() = default;

void VideoWriter::write(Frame frame, std::vector<float> sound) {
  backlog_.add([this, frame = std::move(frame), sound = std::move(sound)]() mutable {
    encoders_->write_picture(std::exchange(frame, {}));
    for (float& sample : sound) sample = std::clamp(sample, -1.0F, 1.0F);
    if (!sound.empty()) encoders_->write_sound(sound.data(), sound.size());
  });
}

void VideoWriter::finish() {
  backlog_.wait();
  encoders_->finish();
}

}  // namespace embodiedhead::media
