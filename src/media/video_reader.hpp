#pragma once

#include <opencv2/core.hpp>

#include <filesystem>
#include <functional>

namespace embodiedhead::media {

/// Calls `visit` with the upright RGB picture on show at each 25th of a second, whatever the
/// file's own frame rate.
void for_each_picture(const std::filesystem::path& path,
                      const std::function<void(const cv::Mat3b&)>& visit);

}  // namespace embodiedhead::media
