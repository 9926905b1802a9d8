#pragma once

#include <opencv2/core.hpp>

#include <filesystem>
#include <span>
#include <vector>

namespace embodiedhead::media {

struct Image {
  cv::Mat3b rgb;
  cv::Mat1b alpha;  ///< Empty unless part of the picture is transparent.
};

/// By its first bytes.
bool is_image(const std::filesystem::path& path);
/// Reads a picture upright, whatever its rotation tag, depth and channels.
Image read_image(const std::filesystem::path& path);
void write_png(const std::filesystem::path& path, const Image& image);

std::vector<std::uint8_t> to_jpeg(const cv::Mat3b& rgb);
/// Empty if the bytes are no picture, or too large a one.
cv::Mat3b from_jpeg(std::span<const std::uint8_t> bytes);

}  // namespace embodiedhead::media
