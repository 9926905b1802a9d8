#include "server/messages.hpp"

#include <nlohmann/json.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <bit>

#include "api/samples.hpp"
#include "base/text.hpp"
#include "media/image.hpp"

namespace embodiedhead::server {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename Values>
std::string bytes_of(const Values& values) {
  return {reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()};
}

}  // namespace

std::string event_text(const Event& event) {
  const bool finished = event.kind == EventKind::speech_finished;
  nlohmann::ordered_json line{{"event", finished ? "speech_finished" : "speech_started"},
                              {"frame", event.frame}};
  if (finished) {
    line["played_ms"] = event.played_ms;
    line["interrupted"] = event.interrupted;
  }
  line["utterance"] = event.utterance;
  return line.dump();
}

bool is_interrupt(const std::string& command, const std::filesystem::path& origin) {
  const std::string word = plain_word(command);
  if (word != "end_speech" && word != "interrupt") {
    bad_file(origin, R"("command" must be "end_speech" or "interrupt", not "{}")", command);
  }
  return word == "interrupt";
}

std::string sound_bytes(const Frame& frame) {
  std::vector<std::int16_t> samples(frame.sound.size());
  std::ranges::transform(frame.sound, samples.begin(), to_int16);
  return bytes_of(samples);
}

std::string frame_message(const Frame& frame) {
  const auto words = [](auto... values) {
    return std::array{static_cast<std::uint32_t>(values)...};
  };
  const auto header =
      words(frame.index, frame.state, frame.utterance, frame.motion.size(), frame.sound.size());
  return bytes_of(header) + bytes_of(frame.motion) + sound_bytes(frame);
}

std::string encode_picture(const Frame& frame) {
  const cv::Mat pixels(frame.height, frame.size, CV_8UC(frame.channels),
                       const_cast<std::uint8_t*>(frame.pixels.data()));
  if (frame.channels == 3) return bytes_of(media::to_jpeg(pixels));
  cv::Mat bgra;
  cv::cvtColor(pixels, bgra, cv::COLOR_RGBA2BGRA);
  std::vector<std::uint8_t> png;
  cv::imencode(".png", bgra, png);
  return bytes_of(png);
}

}  // namespace embodiedhead::server
