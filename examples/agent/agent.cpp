// A bare agent: it listens for a second, speaks, and is interrupted two seconds later.
//
//   agent [VOICE.pcm]    mono 16-bit samples at 24 kHz; without one, it hums

#include <embodiedhead/embodiedhead.hpp>

#include <cmath>
#include <fstream>
#include <iostream>
#include <vector>

namespace {

constexpr int kRate = 24000;

// Stands in for your text-to-speech.
std::vector<std::int16_t> voice(const char* path) {
  std::vector<std::int16_t> samples(std::size_t{5} * kRate);
  if (path != nullptr) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error(std::string("cannot read ") + path);
    file.read(reinterpret_cast<char*>(samples.data()), 2 * std::ssize(samples));
    samples.resize(file.gcount() / 2);
  } else {
    double phase = 0;
    for (auto& sample : samples) sample = static_cast<std::int16_t>(6000 * std::sin(phase += 0.04));
  }
  return samples;
}

void save(const embodiedhead::Frame& frame, const char* path) {
  std::ofstream file(path, std::ios::binary);
  file << "P6 " << frame.size << ' ' << frame.height << " 255\n";
  file.write(reinterpret_cast<const char*>(frame.pixels.data()), std::ssize(frame.pixels));
}

}  // namespace

int main(int argc, char** argv) try {
  const auto engine = embodiedhead::Engine::load();
  auto talk = engine.start({.speak_rate = kRate, .listen_rate = kRate});
  const std::vector<float> microphone(kRate / embodiedhead::kFramesPerSecond);

  embodiedhead::Frame frame;
  for (int i = 0; i < 100; ++i) {
    talk.listen(microphone);
    if (i == 25) {
      auto reply = talk.speak();
      reply.push(voice(argc > 1 ? argv[1] : nullptr));
      reply.end();
    }
    if (i == 75) talk.interrupt();

    frame = talk.next_frame();  // Show frame.pixels, and play frame.sound.
    for (const auto& event : frame.events) {
      if (event.kind == embodiedhead::EventKind::speech_finished) {
        std::cout << "played " << event.played_ms << " ms\n";
      }
    }
  }
  save(frame, "frame.ppm");
  std::cout << "made " << frame.index + 1 << " frames; the last is frame.ppm\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
