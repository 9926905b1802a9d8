#include <random>

#include "api/engine_state.hpp"
#include "base/files.hpp"
#include "motion/transformer.hpp"
#include "speech/hubert.hpp"

#include "support.hpp"

namespace embodiedhead::tests {
namespace {

struct LoudnessEncoder final : speech::SpeechEncoder {
  [[nodiscard]] int64_t width() const override { return 1; }

  [[nodiscard]] Tensor encode(const Tensor& samples) const override {
    const Tensor sound = samples.cpu();
    const auto count = sound.size(1) / 320;
    Tensor features = at::empty({sound.size(0), 1, count, 1});
    const auto all = elements(sound);
    for (int64_t i = 0; i < features.numel(); ++i) {
      const auto first = i / count * sound.size(1) + 40 + 320 * (i % count) + 120;
      const auto [low, high] = std::ranges::minmax(all.subspan(first, 80));
      if (high - low > 10) throw std::runtime_error("the stand-in encoder failed");
      elements(features)[i] = (high - low) / 2;
    }
    return features;
  }
};

struct EchoModel final : motion::MotionModel {
  [[nodiscard]] motion::Condition condition(const motion::Inputs& inputs) const override {
    return {inputs.features.contiguous(), inputs.labels.cpu(), inputs.history.cpu()};
  }

  [[nodiscard]] Tensor velocity(const motion::Condition& condition, const Tensor& x,
                                const Tensor& time) const override {
    const Tensor velocity = x.to(at::kCPU, at::kFloat, false, /*copy=*/true);
    const float left = 1 - elements(time.cpu())[0];
    for (int64_t item = 0; item < x.size(0); ++item) {
      const auto part = [&](const Tensor& tensor) {
        return elements(tensor).subspan(item * tensor.stride(0), tensor.numel() / x.size(0));
      };
      const auto heard = part(condition[0]);
      const auto labels = part(condition[1]);
      for (std::size_t i = 0; i < labels.size(); ++i) {
        const auto out = part(velocity).subspan(3 * i, 3);
        out[0] = ((labels[i] > 0 ? heard[2 * i] : 0) - out[0]) / left;
        out[1] = ((labels[i] < 0 ? heard[2 * i] : 0) - out[1]) / left;
        out[2] = part(condition[2]).back() / 2;
      }
    }
    return velocity.to(x.device());
  }
};

}  // namespace

c10::Device device() {
  const char* name = std::getenv("EMBODIEDHEAD_TEST_DEVICE");
  return nn::find_device(name != nullptr ? name : "cpu");
}

Engine stand_in_engine(int threads, bool batched) {
  return Engine(std::make_shared<detail::EngineState>(
      stream::Animator::Stages{.encoder = std::make_unique<LoudnessEncoder>(),
                               .model = std::make_unique<EchoModel>(),
                               .coding = {head::find_layout("arkit"),
                                          {{{"jawOpen"}}, {{"browInnerUp"}}, {{"headYaw"}, 0.01F}}},
                               .margins = {.context = 1, .lookahead = 2},
                               .history_frames = 5,
                               .device = batched ? device() : at::kCPU},
      threads, batched));
}

stream::Animator::Stages random_stages(nn::Placement placement) {
  const speech::HubertConfig encoder{.conv_channels = std::vector<int64_t>(7, 32),
                                     .width = 64,
                                     .heads = 4,
                                     .feed_forward = 128,
                                     .position_kernel = 16,
                                     .position_groups = 2};
  const motion::MotionConfig model{.blocks = 2, .width = 48, .heads = 2, .feed_forward = 96};
  const motion::Coding coding(head::find_layout("arkit"), {},
                              {{"translation", 0.002F}, {"rotation", 0.05F}});
  auto weights = nn::Weights::random(1, placement);
  stream::Animator::Stages stages{
      .encoder = std::make_unique<speech::Hubert>(encoder, weights, std::vector<int64_t>{0, 2}),
      .model = std::make_unique<motion::FlowTransformer>(
          model, motion::Ports{coding.size(), 2, encoder.width}, weights),
      .coding = coding,
      .margins = {.context = 3, .lookahead = 2},
      .history_frames = model.history_frames(),
      .shape_values = model.shape_values,
      .device = placement.device};
  nn::synchronise(placement.device);
  return stages;
}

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
