#pragma once

#include <opencv2/core.hpp>

#include <filesystem>

namespace embodiedhead::media {

struct Image {
  cv::Mat3b rgb;
  cv::Mat1b alpha;  ///< Empty unless part of the picture is transparent.
};

/// Reads a picture upright, whatever its rotation tag, depth and channels.
Image read_image(const std::filesystem::path& path);
void write_png(const std::filesystem::path& path, const Image& image);

}  // namespace embodiedhead::media
