#pragma once

#include <filesystem>

#include "media/ffmpeg.hpp"

namespace embodiedhead::media {

inline constexpr std::int64_t kMostPixels = 120'000'000;  ///< In a photo, or a frame of video.

/// Throws past `kMostPixels`, and at the 0 that FFmpeg gives for a picture that it would not open.
void check_pixels(std::int64_t pixels, const std::filesystem::path& origin);
/// Throws if a WAV, AVI or WebP file is shorter than it says, which the libraries would let pass.
void check_riff_length(const std::filesystem::path& path);

/// Decodes the main sound or picture stream of one local file, or of standard input for "-".
class Decoder {
 public:
  Decoder(std::filesystem::path path, AVMediaType type);

  /// The next frame, valid until the next call, or null at the end. Throws if that comes too soon.
  const AVFrame* next();
  /// Reads to the end without decoding, to throw now if the file is cut short.
  void skim();

  [[nodiscard]] const AVStream& stream() const { return *stream_; }
  [[nodiscard]] const AVCodecContext& codec() const { return *codec_; }
  /// The file's own estimate, or 0 if it has none.
  [[nodiscard]] double seconds() const;
  /// The seconds by which this stream starts after the file's others.
  [[nodiscard]] double delay() const;
  /// A pixel's width over its height.
  [[nodiscard]] double pixel_shape() const;
  /// Throws if `status` is an FFmpeg error.
  void check(int status) const;

 private:
  struct CloseInput {
    void operator()(AVFormatContext* p) const { avformat_close_input(&p); }
  };

  void open_container(const char* wanted);
  void find_streams();
  bool read_packet();
  void feed();
  void tolerate(int status);

  std::filesystem::path path_;
  Owned<AVIOContext> bytes_;
  std::unique_ptr<AVFormatContext, CloseInput> format_;
  AVStream* stream_ = nullptr;
  Owned<AVCodecContext> codec_;
  Owned<AVPacket> packet_ = own(av_packet_alloc());
  Owned<AVFrame> frame_ = own(av_frame_alloc());
  double seconds_read_ = 0;
  bool begun_ = false;
  bool damaged_ = false;
};

}  // namespace embodiedhead::media
