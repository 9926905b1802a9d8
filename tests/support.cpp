#include <random>

#include "api/engine_state.hpp"
#include "base/files.hpp"
#include "media/sound_reader.hpp"

#include "support.hpp"

namespace embodiedhead::tests {
namespace {

struct LoudnessEncoder final : speech::SpeechEncoder {
  [[nodiscard]] int64_t width() const override { return 1; }

  [[nodiscard]] Tensor encode(const Tensor& samples) const override {
    const auto all = elements(samples);
    const auto count = std::ssize(all) / 320;
    Tensor features = at::empty({1, 1, count, 1});
    for (int64_t i = 0; i < count; ++i) {
      const auto [low, high] = std::ranges::minmax(all.subspan(40 + 320 * i + 120, 80));
      if (high - low > 10) throw std::runtime_error("the stand-in encoder failed");
      elements(features)[i] = (high - low) / 2;
    }
    return features;
  }
};

struct EchoModel final : motion::MotionModel {
  [[nodiscard]] motion::Condition condition(const motion::Inputs& inputs) const override {
    return {inputs.features, inputs.labels, inputs.history};
  }

  [[nodiscard]] Tensor velocity(const motion::Condition& condition, const Tensor& x,
                                const Tensor& time) const override {
    const auto heard = elements(condition[0].contiguous());
    const auto labels = elements(condition[1]);
    const auto now = elements(x);
    const float left = 1 - elements(time)[0];
    Tensor velocity = at::empty_like(x);
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const auto out = elements(velocity).subspan(3 * i, 3);
      out[0] = ((labels[i] > 0 ? heard[2 * i] : 0) - now[3 * i]) / left;
      out[1] = ((labels[i] < 0 ? heard[2 * i] : 0) - now[3 * i + 1]) / left;
      out[2] = elements(condition[2]).back() / 2;
    }
    return velocity;
  }
};

}  // namespace

Engine stand_in_engine(int threads) {
  return Engine(std::make_shared<detail::EngineState>(
      stream::Animator::Stages{.encoder = std::make_unique<LoudnessEncoder>(),
                               .model = std::make_unique<EchoModel>(),
                               .coding = {head::find_layout("arkit"),
                                          {{{"jawOpen"}}, {{"browInnerUp"}}, {{"headYaw"}, 0.01F}}},
                               .margins = {.context = 1, .lookahead = 2},
                               .history_frames = 5},
      threads));
}

const Engine& shipped_engine() {
  static const Engine engine = Engine::load({.warm_up = false});
  return engine;
}

Sound sample_speech(int rate) { return media::read_mono(SOURCE_FOLDER "/docs/hello.wav", rate); }

Sound tone(double seconds, int rate) {
  Sound sound(std::lround(seconds * rate));
  for (std::size_t i = 0; i < sound.size(); ++i) {
    const double time = static_cast<double>(i) / rate;
    sound[i] =
        static_cast<float>((0.5 + 0.3 * std::sin(9 * time)) * std::cos(2513.27 * time + 0.1));
  }
  return sound;
}

std::vector<Frame> advance(Conversation& talk, int frames) {
  std::vector<Frame> all(frames);
  for (Frame& frame : all) frame = talk.advance();
  return all;
}

std::vector<float> motion_of(const std::vector<Frame>& frames) {
  std::vector<float> motion;
  for (const Frame& frame : frames)
    motion.insert(motion.end(), frame.motion.begin(), frame.motion.end());
  return motion;
}

std::vector<Event> finished_events(const std::vector<Frame>& frames) {
  std::vector<Event> events;
  for (const Frame& frame : frames) {
    for (const Event& event : frame.events) {
      if (event.kind == EventKind::speech_finished) events.push_back(event);
    }
  }
  return events;
}

Scratch::Scratch()
    : path(std::filesystem::temp_directory_path() /
           std::format("embodiedhead-{}", std::random_device{}())) {
  std::filesystem::create_directory(path);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::filesystem::path Scratch::file(const std::string& name, std::string_view contents) const {
  write_file(path / name, contents);
  return path / name;
}

}  // namespace embodiedhead::tests
