#pragma once

#include <filesystem>

#include "media/ffmpeg.hpp"

namespace embodiedhead::media {

/// Decodes the main sound or picture stream of one local file, or of standard input for "-".
class Decoder {
 public:
  Decoder(std::filesystem::path path, AVMediaType type);

  /// The next frame, valid until the next call, or null at the end.
  const AVFrame* next();

  [[nodiscard]] const AVStream& stream() const { return *stream_; }
  [[nodiscard]] const AVCodecContext& codec() const { return *codec_; }
  /// The file's own estimate, or 0 if it has none.
  [[nodiscard]] double seconds() const;
  /// Throws if `status` is an FFmpeg error.
  void check(int status) const;

 private:
  struct CloseInput {
    void operator()(AVFormatContext* p) const { avformat_close_input(&p); }
  };

  void feed();

  std::filesystem::path path_;
  Owned<AVIOContext> bytes_;
  std::unique_ptr<AVFormatContext, CloseInput> format_;
  AVStream* stream_ = nullptr;
  Owned<AVCodecContext> codec_;
  Owned<AVPacket> packet_ = own(av_packet_alloc());
  Owned<AVFrame> frame_ = own(av_frame_alloc());
};

}  // namespace embodiedhead::media
