#include "media/video_reader.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/clock.hpp"

namespace embodiedhead::media {
namespace {

constexpr double kLongestStill = 60 * kFrameRate;

/// The tag is a matrix that takes (x, y) to (a x + c y, b x + d y). It may mirror as well as turn.
void set_upright(cv::Mat3b& picture, const AVCodecParameters& codec) {
  const auto* tag = av_packet_side_data_get(codec.coded_side_data, codec.nb_coded_side_data,
                                            AV_PKT_DATA_DISPLAYMATRIX);
  std::array<std::int32_t, 5> matrix{};
  if (tag == nullptr || tag->size < sizeof matrix) return;
  std::memcpy(matrix.data(), tag->data, sizeof matrix);
  const auto [a, b, unused, c, d] = matrix;
  const bool turned = std::llabs(b) > std::llabs(a);
  if (turned) picture = cv::Mat3b(picture.t());
  if ((turned ? c : a) < 0) cv::flip(picture, picture, 1);
  if ((turned ? b : d) < 0) cv::flip(picture, picture, 0);
}

}  // namespace

void check_video(const std::filesystem::path& path) {
  if (path != "-" && !std::filesystem::is_fifo(path)) Decoder(path, AVMEDIA_TYPE_VIDEO).skim();
}

VideoReader::VideoReader(const std::filesystem::path& path)
    : decoder_(path, AVMEDIA_TYPE_VIDEO), upcoming_end_(decoder_.delay() * kFrameRate) {
  decode_ahead();
}

void VideoReader::decode_ahead() {
  upcoming_ = decoder_.next();
  if (upcoming_ == nullptr) return;
  const auto in_frames = [&](std::int64_t ticks) {
    return static_cast<double>(ticks) * av_q2d(decoder_.stream().time_base) * kFrameRate;
  };
  const double last_start = std::exchange(upcoming_start_, upcoming_end_);
  if (const std::int64_t tick = upcoming_->best_effort_timestamp; tick != AV_NOPTS_VALUE) {
    // Where recordings were joined the clock jumps, and the pictures simply follow on.
    const double step = in_frames(tick) - origin_.value_or(0) - last_start;
    if (!origin_ || step < -kFrameRate || step > kLongestStill)
      origin_ = in_frames(tick) - upcoming_end_;
    upcoming_start_ = in_frames(tick) - *origin_;
  }
  const double length = in_frames(upcoming_->duration);
  upcoming_end_ = upcoming_start_ + (length > 0 && length < kLongestStill ? length : 1);
}

void VideoReader::show_upcoming() {
  av_frame_unref(rgb_.get());
  rgb_->format = AV_PIX_FMT_RGB24;
  rgb_->width = std::max(1, cvRound(upcoming_->width * decoder_.pixel_shape()));
  rgb_->height = upcoming_->height;
  rgb_->flags = upcoming_->flags & AV_FRAME_FLAG_INTERLACED;  // The scaler needs them to agree.
  decoder_.check(sws_scale_frame(scaler_.get(), rgb_.get(), upcoming_));
  cv::Mat(rgb_->height, rgb_->width, CV_8UC3, rgb_->data[0], rgb_->linesize[0]).copyTo(picture_);
  set_upright(picture_, *decoder_.stream().codecpar);

  // A picture serves the instants nearer to its own time than to the next picture's.
  const double start = upcoming_start_;
  decode_ahead();
  show_until_ =
      upcoming_ != nullptr ? (start + upcoming_start_) / 2 : std::max(1.0, upcoming_end_ - 0.5);
}

const cv::Mat3b* VideoReader::next() {
  while (static_cast<double>(shown_) >= show_until_) {
    if (upcoming_ == nullptr) return nullptr;
    show_upcoming();
  }
  ++shown_;
  return &picture_;
}

}  // namespace embodiedhead::media
