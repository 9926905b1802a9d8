#include "media/video_reader.hpp"

extern "C" {
#include <libavutil/display.h>
}

#include <array>
#include <cmath>
#include <optional>

#include "base/clock.hpp"
#include "media/decoder.hpp"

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

void for_each_picture(const std::filesystem::path& path,
                      const std::function<void(const cv::Mat3b&)>& visit) {
  Decoder decoder(path, AVMEDIA_TYPE_VIDEO);
  const auto turn = upright_turn(*decoder.stream().codecpar);
  const double frames_per_tick = av_q2d(decoder.stream().time_base) * kFrameRate;
  const auto scaler = own(sws_alloc_context());
  const auto rgb = own(av_frame_alloc());
  cv::Mat3b picture;
  std::optional<int64_t> first_tick;
  double shown = 0;
  double end = 0;
  // A picture serves the instants nearer to its own time than to the next picture's.
  const auto show_until = [&](double time) {
    for (; shown < time; ++shown) visit(picture);
  };
  double previous = 0;
  while (const AVFrame* frame = decoder.next()) {
    const bool timed = frame->best_effort_timestamp != AV_NOPTS_VALUE;
    if (!first_tick) first_tick = frame->best_effort_timestamp;
    const double time =
        timed ? static_cast<double>(frame->best_effort_timestamp - *first_tick) * frames_per_tick
              : end;
    if (!picture.empty()) show_until((previous + time) / 2);
    previous = time;
    end = time + (frame->duration > 0 ? static_cast<double>(frame->duration) * frames_per_tick : 1);

    av_frame_unref(rgb.get());
    rgb->format = AV_PIX_FMT_RGB24;
    rgb->width = frame->width;
    rgb->height = frame->height;
    decoder.check(sws_scale_frame(scaler.get(), rgb.get(), frame));
    cv::Mat(rgb->height, rgb->width, CV_8UC3, rgb->data[0], rgb->linesize[0]).copyTo(picture);
    if (turn) cv::rotate(picture.clone(), picture, *turn);
  }
  if (!picture.empty()) show_until(std::max(1.0, end - 0.5));
}

}  // namespace embodiedhead::media
