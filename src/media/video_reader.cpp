#include "media/video_reader.hpp"

extern "C" {
#include <libavutil/display.h>
}

#include <array>
#include <cmath>
#include <optional>

#include "base/clock.hpp"

namespace embodiedhead::media {
namespace {

std::optional<cv::RotateFlags> upright_turn(const AVCodecParameters& codec) {
  const auto* tag = av_packet_side_data_get(codec.coded_side_data, codec.nb_coded_side_data,
                                            AV_PKT_DATA_DISPLAYMATRIX);
  if (tag == nullptr) return {};
  const double anticlockwise = av_display_rotation_get(reinterpret_cast<const int32_t*>(tag->data));
  constexpr std::array<std::optional<cv::RotateFlags>, 4> kTurns{
      std::nullopt, cv::ROTATE_90_COUNTERCLOCKWISE, cv::ROTATE_180, cv::ROTATE_90_CLOCKWISE};
  return kTurns.at(std::lround(anticlockwise / 90) & 3);
}

}  // namespace

VideoReader::VideoReader(const std::filesystem::path& path)
    : decoder_(path, AVMEDIA_TYPE_VIDEO), turn_(upright_turn(*decoder_.stream().codecpar)) {
  decode_ahead();
}

void VideoReader::decode_ahead() {
  upcoming_ = decoder_.next();
  if (upcoming_ == nullptr) return;
  const auto in_frames = [&](std::int64_t ticks) {
    return static_cast<double>(ticks) * av_q2d(decoder_.stream().time_base) * kFrameRate;
  };
  const std::int64_t tick = upcoming_->best_effort_timestamp;
  if (tick == AV_NOPTS_VALUE) {
    upcoming_start_ = upcoming_end_;
  } else {
    if (!first_tick_) first_tick_ = tick;
    upcoming_start_ = in_frames(tick - *first_tick_);
  }
  upcoming_end_ = upcoming_start_ + (upcoming_->duration > 0 ? in_frames(upcoming_->duration) : 1);
}

void VideoReader::show_upcoming() {
  av_frame_unref(rgb_.get());
  rgb_->format = AV_PIX_FMT_RGB24;
  rgb_->width = upcoming_->width;
  rgb_->height = upcoming_->height;
  decoder_.check(sws_scale_frame(scaler_.get(), rgb_.get(), upcoming_));
  cv::Mat(rgb_->height, rgb_->width, CV_8UC3, rgb_->data[0], rgb_->linesize[0]).copyTo(picture_);
  if (turn_) cv::rotate(picture_.clone(), picture_, *turn_);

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
