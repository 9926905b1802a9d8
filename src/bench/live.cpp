#include <embodiedhead/player.hpp>

#include <ctime>
#include <future>
#include <thread>
#include <utility>

#include "base/clock.hpp"
#include "base/progress.hpp"
#include "base/random.hpp"
#include "bench/bench.hpp"

namespace embodiedhead::bench {
namespace {

using namespace std::chrono_literals;

constexpr int kRate = 24000;  // As most voice services send.
constexpr int kBlockMs = 10;
constexpr std::size_t kBlock = kRate * kBlockMs / 1000;

/// The networks take as long over noise as over speech.
std::vector<float> noise(std::size_t samples) {
  std::vector<float> sound = Random{0}.normals(samples);
  for (float& sample : sound) sample = 0.1F * sample + 0.5F;
  return sound;
}

/// One utterance, begun at a random moment of listening, with the sound card's blocks simulated.
double delay_of(Player& player, bool paced, int wait_blocks) {
  static const auto voice = noise(std::size_t{6} * kRate);
  std::span<const float> unsent = voice;
  std::vector<float> block(kBlock);
  Utterance utterance;
  const auto start = Clock::now();
  Clock::time_point first_push;
  for (int tick = -wait_blocks;; ++tick) {
    std::this_thread::sleep_until(start + (tick + wait_blocks) * kBlockMs * 1ms);
    player.listen(std::span(voice).subspan((tick + wait_blocks) % 500 * kBlock, kBlock));
    if (tick == 0) {
      first_push = Clock::now();
      utterance = player.speak();
    }
    if (tick >= 0 && tick % 2 == 0 && !unsent.empty()) {
      const std::size_t count = paced ? 2 * kBlock : unsent.size();
      utterance.push(unsent.first(count));
      unsent = unsent.subspan(count);
    }
    player.pull(block);
    if (block.back() != 0) break;
    if (tick % 4 == 0) (void)player.picture();
  }
  const double delay = milliseconds_since(first_push);
  player.interrupt();
  return delay;
}

/// In turn it listens for two seconds, hears a reply that comes in a burst, listens again, and
/// hears one at real-time pace. Gives how long each frame took, from when it could begin.
std::vector<double> take_turns(Conversation talk, int phase, Clock::time_point start) {
  constexpr int kFrames = 250;
  constexpr std::size_t kFrame = kRate / kFramesPerSecond;
  static const auto sound = noise(75 * kFrame);
  Utterance paced;
  std::vector<double> times;
  for (int frame = 0; frame < kFrames; ++frame, start += kFrameTime) {
    std::this_thread::sleep_until(start);
    const int moment = (frame + phase) % kFrames;
    const auto piece = std::span(sound).subspan(moment % 75 * kFrame, kFrame);
    talk.listen(piece);
    if (moment == 50) talk.speak().push(sound);
    if (moment == 175) paced = talk.speak();
    if (moment == 0) paced = {};
    paced.push(piece);
    talk.next_frame();
    times.push_back(milliseconds_since(start));
  }
  return times;
}

}  // namespace

Figures conversation(const Engine& engine, ConversationOptions options) {
  constexpr int kSeconds = 40;
  constexpr int kFrames = kSeconds * kFramesPerSecond;
  options.speak_rate = options.listen_rate = kRate;
  const auto sound = noise(std::size_t{kSeconds} * kRate);
  // A GPU is done so soon that it is given more.
  const int rounds = engine.device().name == "cpu" ? 1 : 5;
  const auto speaking_rate = [&](std::size_t at_once) {
    auto talk = engine.start(options);
    for (int round = 0; round < rounds; ++round) talk.speak().push(sound);
    std::vector<Frame> frames(at_once);
    return 1000 * rounds * kFrames / time_once([&] {
             for (int made = 0; made < rounds * kFrames; made += std::ssize(frames)) {
               for (Frame& frame : frames) frame = talk.advance();
               talk.draw(frames);
             }
           });
  };
  const auto percent_of_a_core = [&](std::size_t heard_per_frame) {
    auto talk = engine.start(options);
    const std::clock_t start = std::clock();
    for (int frame = 0; frame < kFrames; ++frame) {
      talk.listen(std::span(sound).subspan(frame * heard_per_frame, heard_per_frame));
      talk.next_frame();
    }
    return 100.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / kSeconds;
  };
  Figures figures{{"frames_per_second", speaking_rate(1)}};
  if (rounds > 1) figures["frames_per_second_25_at_once"] = speaking_rate(25);
  options.pixels = Pixels::none;
  figures["motion_only_frames_per_second"] = speaking_rate(1);
  figures["listening_percent_of_a_core"] = percent_of_a_core(kRate / kFramesPerSecond);
  figures["idle_percent_of_a_core"] = percent_of_a_core(0);
  return figures;
}

Figures crowd(const Engine& engine, ConversationOptions options, int count) {
  options.speak_rate = options.listen_rate = kRate;
  std::vector<Conversation> talks;
  for (options.seed = 0; std::cmp_less(options.seed, count); ++options.seed) {
    talks.push_back(engine.start(options));
  }
  Random random{0};
  const auto start = Clock::now() + 100ms;
  std::vector<std::future<std::vector<double>>> running;
  running.reserve(count);
  for (Conversation& talk : talks) {
    running.push_back(std::async(std::launch::async, take_turns, std::move(talk), random.below(250),
                                 start + random.below(1'000'000) * 1us));
  }
  std::vector<double> times;
  for (auto& one : running) std::ranges::copy(one.get(), std::back_inserter(times));
  std::ranges::sort(times);
  const auto on_time = std::ranges::upper_bound(times, kFrameTime.count()) - times.begin();
  return {
      {"conversations", count},
      {"percent_on_time", 100.0 * static_cast<double>(on_time) / static_cast<double>(times.size())},
      {"median_ms", median(times)},
      {"p99_ms", times[times.size() * 99 / 100]},
      {"worst_ms", times.back()}};
}

Figures latency(const Engine& engine, ConversationOptions options, int trials,
                const ProgressCallback& progress) {
  options.speak_rate = options.listen_rate = kRate;
  Player player(engine.start(options));
  Random random{0};
  Figures figures;
  for (const bool paced : {false, true}) {
    std::vector<double> delays;
    while (std::ssize(delays) < trials) {
      report(progress,
             {"Timing utterances", (paced ? trials : 0) + std::ssize(delays), 2L * trials});
      const std::size_t window_blocks = options.windows == Windows::whole ? 400 : 20;
      delays.push_back(delay_of(player, paced, static_cast<int>(60 + random.below(window_blocks))));
    }
    const std::string name = paced ? "paced" : "burst";
    figures[name + "_median_ms"] = median(delays);
    figures[name + "_worst_ms"] = std::ranges::max(delays);
  }
  return figures;
}

}  // namespace embodiedhead::bench
