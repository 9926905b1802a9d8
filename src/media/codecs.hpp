#pragma once

#include <string_view>

#include "media/ffmpeg.hpp"
#include "media/video_writer.hpp"

/// Which encoders go in a container, by FFmpeg's name for it, and their settings. None is open yet.
namespace embodiedhead::media {

Owned<AVCodecContext> video_encoder(std::string_view container, const VideoOptions& options);
Owned<AVCodecContext> sound_encoder(std::string_view container, const VideoOptions& options);

}  // namespace embodiedhead::media
