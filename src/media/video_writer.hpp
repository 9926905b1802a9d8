#pragma once

#include <embodiedhead/frame.hpp>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/backlog.hpp"

namespace embodiedhead::media {

struct VideoOptions {
  int width = 512;
  int height = 512;
  bool transparent = false;
  int rate = 16000;
  int channels = 1;
  int threads = 1;
  /// Whether frames come in real time. The destination may then be a URL or a pipe too.
  bool live = false;
  int gpu = -1;  ///< The one whose NVENC to use, if FFmpeg and the card have it.
};

inline bool is_url(std::string_view destination) {
  return destination.find("://") != std::string_view::npos;
}

/// Writes video and sound, encoding on a thread of its own. A file appears only on `finish`.
class VideoWriter {
 public:
  /// Throws at once if the destination or the options will not do.
  VideoWriter(const std::string& destination, const VideoOptions& options);
  VideoWriter(const VideoWriter&) = delete;
  VideoWriter& operator=(const VideoWriter&) = delete;
  ~VideoWriter();

  /// A frame of `Pixels::yuv420`, or `rgba` if transparent, and the interleaved sound that goes
  /// with it.
  void write(Frame frame, std::vector<float> sound);
  void finish();

 private:
  class Encoders;
  std::unique_ptr<Encoders> encoders_;
  Backlog backlog_;
};

}  // namespace embodiedhead::media
