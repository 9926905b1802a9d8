#include "media/muxer.hpp"

extern "C" {
#include <libavutil/opt.h>
}

#include "base/fail.hpp"
#include "media/video_writer.hpp"

namespace embodiedhead::media {
namespace {

const AVOutputFormat* container_for(const std::string& destination, bool url) {
  if (url && destination.starts_with("rtmp")) return av_guess_format("flv", nullptr, nullptr);
  if (url && destination.starts_with("rtsp")) return av_guess_format("rtsp", nullptr, nullptr);
  const std::string extension = extension_of(destination);
  for (const auto& [suffix, name] : {std::pair{".mp4", "mp4"},
                                     {".m4v", "mp4"},
                                     {".mov", "mov"},
                                     {".mkv", "matroska"},
                                     {".webm", "webm"},
                                     {".flv", "flv"},
                                     {".ts", "mpegts"}}) {
    if (extension == suffix) return av_guess_format(name, nullptr, nullptr);
  }
  require(url, "{}: the name must end in .mp4, .m4v, .mov, .mkv, .webm, .flv or .ts", destination);
  return av_guess_format("mpegts", nullptr, nullptr);
}

}  // namespace

Muxer::Muxer(std::string destination, bool live) : destination_(std::move(destination)) {
  const bool url = live && is_url(destination_);
  const bool pipe = live && !url && std::filesystem::is_fifo(destination_);
  const AVOutputFormat* container = container_for(destination_, url || pipe);
  if (!url && !pipe) file_.emplace(destination_);
  const std::string target =
      url ? destination_ : "file:" + (file_ ? file_->temporary().string() : destination_);
  AVFormatContext* format = nullptr;
  check(avformat_alloc_output_context2(&format, container, nullptr, target.c_str()));
  format_.reset(format);
  if ((container->flags & AVFMT_NOFILE) == 0) {
    check(avio_open(&format->pb, target.c_str(), AVIO_FLAG_WRITE));
    bytes_.reset(format->pb);
  }
  av_dict_set(&format->metadata, "comment", "Synthetic video, made with embodiedhead", 0);
}

void Muxer::check(int status) const {
  if (status < 0) cannot_write(destination_, describe_status(status));
}

int Muxer::add(AVCodecContext& codec) {
  if ((format_->oformat->flags & AVFMT_GLOBALHEADER) != 0)
    codec.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  check(avcodec_open2(&codec, nullptr, nullptr));
  AVStream* stream = avformat_new_stream(format_.get(), nullptr);
  if (stream == nullptr) throw std::bad_alloc();
  check(avcodec_parameters_from_context(stream->codecpar, &codec));
  stream->time_base = codec.time_base;
  stream->avg_frame_rate = codec.framerate;
  return stream->index;
}

void Muxer::start(int timescale) {
  // Only mp4 and mov have these options; the other containers turn them down harmlessly.
  av_opt_set(format_.get(), "movflags", file_ ? "+faststart" : "+frag_keyframe+empty_moov",
             AV_OPT_SEARCH_CHILDREN);
  av_opt_set_int(format_.get(), "movie_timescale", timescale, AV_OPT_SEARCH_CHILDREN);
  check(avformat_write_header(format_.get(), nullptr));
}

void Muxer::encode(AVCodecContext& codec, int stream, const AVFrame* frame) {
  check(avcodec_send_frame(&codec, frame));
  int status = 0;
  while ((status = avcodec_receive_packet(&codec, packet_.get())) == 0) {
    av_packet_rescale_ts(packet_.get(), codec.time_base, format_->streams[stream]->time_base);
    packet_->stream_index = stream;
    if (packet_->duration == 0) {
      packet_->duration = av_rescale_q(1, codec.time_base, format_->streams[stream]->time_base);
    }
    check(av_interleaved_write_frame(format_.get(), packet_.get()));
  }
  if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) check(status);
}

void Muxer::finish() {
  check(av_write_trailer(format_.get()));
  check(avio_close(bytes_.release()));
  if (file_) file_->commit();
}

}  // namespace embodiedhead::media
