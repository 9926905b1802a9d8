#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"
#include "media/ffmpeg.hpp"

namespace embodiedhead::media {

/// The container that encoders write into: a file or, when `live`, also a URL or a pipe.
class Muxer {
 public:
  Muxer(std::string destination, bool live);

  /// Opens `codec`, and gives it a stream. Returns the stream's index.
  int add(AVCodecContext& codec);
  /// `timescale` should divide both a frame and a sample, so that lengths are stored exactly.
  void start(int timescale);
  /// Encodes a frame into a stream. Null drains the encoder.
  void encode(AVCodecContext& codec, int stream, const AVFrame* frame);
  void finish();

  /// Throws if `status` is an FFmpeg error.
  void check(int status) const;
  /// FFmpeg's name for it.
  [[nodiscard]] std::string_view container() const { return format_->oformat->name; }

 private:
  std::string destination_;
  std::optional<PendingFile> file_;
  Owned<AVIOContext> bytes_;
  Owned<AVFormatContext> format_;
  Owned<AVPacket> packet_ = own(av_packet_alloc());
};

}  // namespace embodiedhead::media
