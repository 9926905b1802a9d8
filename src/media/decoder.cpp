#include "media/decoder.hpp"

extern "C" {
#include <libavutil/opt.h>
}

#include "base/fail.hpp"

namespace embodiedhead::media {

Decoder::Decoder(std::filesystem::path path, AVMediaType type) : path_(std::move(path)) {
  const char* wanted = type == AVMEDIA_TYPE_AUDIO ? "sound" : "video";
  if (std::filesystem::is_directory(path_)) bad_file(path_, "is a folder, not a file");
  // We open the bytes ourselves and allow no protocol after that, so a name is never a URL or a
  // pattern, and a playlist cannot lead to another file.
  AVIOContext* bytes = nullptr;
  const std::string url = path_ == "-" ? "pipe:0" : "file:" + path_.string();
  check(avio_open(&bytes, url.c_str(), AVIO_FLAG_READ));
  bytes_.reset(bytes);
  AVFormatContext* format = own(avformat_alloc_context()).release();
  format->pb = bytes;
  av_opt_set(format, "protocol_whitelist", "none", 0);
  if (avformat_open_input(&format, "", nullptr, nullptr) < 0) {
    bad_file(path_, "{}",
             avio_size(bytes) == 0 ? "is empty" : std::format("not a {} file", wanted));
  }
  format_.reset(format);
  check(avformat_find_stream_info(format, nullptr));

  const AVCodec* decoder = nullptr;
  const int index = av_find_best_stream(format, type, -1, -1, &decoder, 0);
  if (index == AVERROR_STREAM_NOT_FOUND) bad_file(path_, "holds no {}", wanted);
  check(index);
  stream_ = format->streams[index];
  codec_ = own(avcodec_alloc_context3(decoder));
  check(avcodec_parameters_to_context(codec_.get(), stream_->codecpar));
  codec_->pkt_timebase = stream_->time_base;
  check(avcodec_open2(codec_.get(), decoder, nullptr));
}

void Decoder::check(int status) const {
  if (status < 0) bad_file(path_, "{}", describe_status(status));
}

double Decoder::seconds() const {
  return format_->duration > 0 ? static_cast<double>(format_->duration) / AV_TIME_BASE : 0;
}

void Decoder::feed() {
  int status = 0;
  do {
    av_packet_unref(packet_.get());
    status = av_read_frame(format_.get(), packet_.get());
  } while (status >= 0 && packet_->stream_index != stream_->index);
  if (status != AVERROR_EOF) check(status);
  status = avcodec_send_packet(codec_.get(), status == AVERROR_EOF ? nullptr : packet_.get());
  // MP3s joined end to end, as speech services send them, have tags between their frames.
  if (status != AVERROR_INVALIDDATA || codec_->codec_id != AV_CODEC_ID_MP3) check(status);
}

const AVFrame* Decoder::next() {
  int status = 0;
  while ((status = avcodec_receive_frame(codec_.get(), frame_.get())) == AVERROR(EAGAIN)) feed();
  if (status == AVERROR_EOF) return nullptr;
  check(status);
  return frame_.get();
}

}  // namespace embodiedhead::media
