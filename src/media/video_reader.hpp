#pragma once

#include <opencv2/core.hpp>

#include <filesystem>
#include <optional>

#include "media/decoder.hpp"

namespace embodiedhead::media {

/// Gives the upright RGB picture on show at each 25th of a second, whatever the file's own rate.
class VideoReader {
 public:
  explicit VideoReader(const std::filesystem::path& path);

  /// Valid until the next call, or null at the end.
  const cv::Mat3b* next();

 private:
  void decode_ahead();
  void show_upcoming();

  Decoder decoder_;
  Owned<SwsContext> scaler_ = own(sws_alloc_context());
  Owned<AVFrame> rgb_ = own(av_frame_alloc());
  cv::Mat3b picture_;
  const AVFrame* upcoming_ = nullptr;
  // Times, in our frames.
  std::optional<double> origin_;  ///< The file's own at our 0.
  double upcoming_start_ = 0;
  double upcoming_end_ = 0;
  double show_until_ = 0;
  std::int64_t shown_ = 0;
};

/// Throws now if the file is no video, or is cut short. A pipe is left alone.
void check_video(const std::filesystem::path& path);

}  // namespace embodiedhead::media
