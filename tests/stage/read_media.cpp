// read_media sound|video FILE...
// Writes each FILE.out: mono floats at 16 kHz, or an RGB picture for each 25th of a second.

#include <iostream>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "media/sound_reader.hpp"
#include "media/video_reader.hpp"

using namespace embodiedhead;

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  for (const std::string& path : std::span(arguments).subspan(1)) {
    std::ofstream out(path + ".out", std::ios::binary);
    if (arguments[0] == "sound") {
      const auto samples = media::read_mono(path, kModelRate);
      out.write(reinterpret_cast<const char*>(samples.data()), 4 * std::ssize(samples));
      continue;
    }
    media::VideoReader video(path);
    while (const cv::Mat3b* picture = video.next())
      out.write(picture->ptr<char>(), 3L * picture->rows * picture->cols);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
