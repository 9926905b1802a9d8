#include <ctime>
#include <fstream>
#include <future>
#include <map>
#include <thread>

#include "base/clock.hpp"
#include "base/random.hpp"
#include "head/arkit.hpp"
#include "nn/tensor.hpp"
#include "support.hpp"

using namespace embodiedhead;
using namespace embodiedhead::tests;
using head::arkit::browInnerUp;
using head::arkit::jawOpen;

namespace {

Conversation start(const Engine& engine, int rate = 16000, Windows windows = Windows::growing) {
  return engine.start({.pixels = Pixels::none,
                       .speak_rate = rate,
                       .listen_rate = rate,
                       .steps = 1,
                       .windows = windows});
}

Sound speech_in(const std::vector<Frame>& frames) {
  Sound sound;
  for (const Frame& frame : frames)
    sound.insert(sound.end(), frame.sound.begin(), frame.sound.begin() + frame.speech_samples);
  return sound;
}

/// Of the middle of the frame's first half, which is what the stand-in encoder hears.
float loudness(const Frame& frame) {
  return std::ranges::max(frame.sound.subspan(frame.sound.size() * 3 / 16, frame.sound.size() / 8));
}

std::int64_t process_figure(const std::string& name) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != name;) {
  }
  std::int64_t value = 0;
  status >> value;
  return value;
}

}  // namespace

TEST_CASE("Drift: sound and lips stay together for twelve hours", "[conversation][long]") {
  constexpr int kRate = 44100;
  auto talk = start(stand_in_engine(1), kRate);
  const Sound voice = tone(9, kRate);
  Random random{1};
  std::int64_t pushed = 0;
  std::int64_t played = 0;
  std::int64_t samples = 0;
  float worst = 0;
  constexpr std::int64_t kFrames = std::int64_t{12} * 3600 * kFrameRate;
  for (std::int64_t i = 0; i < kFrames; ++i) {
    if (i % 500 == 0) {
      const std::size_t count = 1 + random.below(voice.size());
      talk.speak().push(std::span(voice).first(count));
      pushed += static_cast<std::int64_t>(count);
    }
    const Frame frame = talk.advance();
    samples += std::ssize(frame.sound);
    played += frame.speech_samples;
    if (frame.events.empty())
      worst = std::max(worst, std::abs(frame.motion[jawOpen] - loudness(frame)));
  }
  CHECK(worst < 0.02F);  // One frame out of step would give 0.1.
  CHECK(played == pushed);
  CHECK(samples == std::int64_t{12} * 3600 * kRate);
}

TEST_CASE("An hour of mixed conversation ends with the memory and the sync that it began with",
          "[conversation][long]") {
  // EMBODIEDHEAD_TEST_SHIPPED runs the real networks, which takes minutes.
  const bool shipped = std::getenv("EMBODIEDHEAD_TEST_SHIPPED") != nullptr;
  constexpr int kRate = 24000;
  constexpr std::int64_t kMinute = std::int64_t{60} * kFrameRate;
  auto talk = (shipped ? Engine::load() : stand_in_engine())
                  .start({.size = 32, .speak_rate = kRate, .listen_rate = 44100, .steps = 1});
  const Sound voice = tone(12, kRate);
  const Sound microphone = tone(0.08, 44100);
  Random random{2};
  Utterance reply;
  std::span<const float> unsent;
  std::uint64_t finished = 0;
  std::int64_t played = 0;
  std::int64_t kilobytes = 0;
  int faults = 0;
  for (std::int64_t i = 0; i < 60 * kMinute; ++i) {
    talk.listen(std::span(microphone).first(random.below(microphone.size())));
    if (unsent.empty() && random.chance(0.005)) {
      reply = talk.speak();
      unsent = std::span(voice).first(1 + random.below(voice.size()));
    }
    if (!unsent.empty() && random.chance(0.3)) {
      const std::size_t count = std::min<std::size_t>(unsent.size(), random.below(9000));
      reply.push(unsent.first(count));
      unsent = unsent.subspan(count);
      if (unsent.empty()) reply.end();
    }
    if (random.chance(0.002)) talk.interrupt();

    const Frame frame = i % 250 == 0 ? talk.next_frame() : talk.advance();
    const auto settle = [&](bool interrupted) {
      for (const Event& event : finished_events({frame})) {
        if (event.interrupted != interrupted) continue;
        faults += static_cast<int>(event.utterance != ++finished ||
                                   event.played_ms != std::exchange(played, 0) * 1000 / kRate);
      }
    };
    settle(/*interrupted=*/true);
    const auto speech = frame.sound.first(frame.speech_samples);
    const bool lips_follow = shipped || !frame.events.empty() ||
                             std::abs(frame.motion[jawOpen] - loudness(frame)) < 0.02F;
    faults += static_cast<int>(
        !lips_follow || frame.sound.size() != kRate / kFrameRate ||
        !std::ranges::equal(speech, std::span(voice).subspan(played, speech.size())));
    played += frame.speech_samples;
    settle(/*interrupted=*/false);
    if (i == 10 * kMinute) kilobytes = process_figure("VmRSS:");
  }
  CHECK(faults == 0);
  CHECK(finished > 200);
  CHECK(process_figure("VmRSS:") - kilobytes <= kilobytes / 20);
}

TEST_CASE("Every sample comes out once, in order, at any rate", "[conversation]") {
  const int rate = GENERATE(8000, 11025, 22051, 48000);
  const auto windows = GENERATE(Windows::growing, Windows::whole);
  auto talk = start(stand_in_engine(), rate, windows);
  Sound all;
  for (const double seconds : {1.013, 0.0, 0.002, 12.5}) {
    const Sound voice = tone(seconds, rate);
    talk.speak().push(voice);
    all.insert(all.end(), voice.begin(), voice.end());
  }
  const auto frames = advance(talk, 500);
  CHECK(speech_in(frames) == all);
  std::vector<std::int64_t> played;
  for (const Event& event : finished_events(frames)) played.push_back(event.played_ms / 10);
  CHECK(played == std::vector<std::int64_t>{101, 0, 0, 1250});
}

TEST_CASE("Slow interrupt: the sound stops on the next frame", "[conversation]") {
  auto talk = start(stand_in_engine(), 24000, GENERATE(Windows::growing, Windows::whole));
  auto reply = talk.speak();
  reply.push(tone(30, 24000));
  advance(talk, 50);
  talk.interrupt();
  reply.push(tone(1, 24000));
  const auto after = advance(talk, 30);
  CHECK(speech_in(after).empty());
  CHECK(after[0].state == State::listening);
  CHECK(std::ranges::max(after[0].sound) == 0);
  REQUIRE(after[0].events.size() == 1);
  CHECK(after[0].events[0].played_ms == 2000);
  CHECK(after[0].events[0].interrupted);
}

TEST_CASE("Mute after an interrupt: new speech moves the lips at once", "[conversation]") {
  auto talk = start(stand_in_engine());
  talk.speak().push(Sound(160000));
  advance(talk, 20);
  talk.interrupt();
  const Sound voice = tone(1, 16000);
  talk.speak().push(voice);
  const auto frames = advance(talk, 25);
  CHECK(speech_in(frames) == voice);
  for (const Frame& frame : frames) CHECK(frame.motion[jawOpen] > 0.15F);
}

TEST_CASE("Lost or doubled end: one finished event each, with the time played", "[conversation]") {
  auto talk = start(stand_in_engine(), 24000);
  Random random{7};
  std::vector<Frame> frames;
  for (int cycle = 0; cycle < 50; ++cycle) {
    auto reply = talk.speak();
    reply.push(tone(random.uniform(0, 0.8), 24000));
    if (cycle % 2 == 0) reply.end();
    std::ranges::copy(advance(talk, cycle % 5 == 0 ? 0 : static_cast<int>(random.below(20))),
                      std::back_inserter(frames));
    talk.interrupt();
  }
  std::ranges::copy(advance(talk, 10), std::back_inserter(frames));
  std::map<std::uint64_t, std::int64_t> samples;
  for (const Frame& frame : frames) samples[frame.utterance] += frame.speech_samples;
  const auto events = finished_events(frames);
  REQUIRE(events.size() == 50);
  for (std::size_t i = 0; i < events.size(); ++i) {
    CHECK(events[i].utterance == i + 1);
    CHECK(events[i].played_ms == samples[i + 1] / 24);
  }
}

TEST_CASE("Voice runs dry: it rebuffers at rest, and loses nothing", "[conversation]") {
  const bool jittery = GENERATE(true, false);
  auto talk = start(stand_in_engine(), 24000);
  const Sound voice = tone(8, 24000);
  std::span<const float> unsent = voice;
  auto reply = talk.speak();
  Random random{3};
  std::vector<Frame> frames;
  while (finished_events(frames).empty()) {
    const std::size_t burst = random.chance(0.1) ? random.below(16000) : 0;
    const std::size_t count = std::min(unsent.size(), jittery ? burst : 672);
    if (!unsent.empty()) reply.push(unsent.first(count));
    unsent = unsent.subspan(count);
    if (unsent.empty()) reply.end();
    talk.listen(tone(0.04, 24000));
    frames.push_back(talk.advance());
  }
  CHECK(speech_in(frames) == voice);
  CHECK(finished_events(frames)[0].played_ms == 8000);
  const std::span during(std::ranges::find(frames, State::speaking, &Frame::state), frames.end());
  CHECK(std::ranges::count(during, State::listening, &Frame::state) == 0);
  CHECK(std::ranges::count(during, State::buffering, &Frame::state) > 10);
  for (const Frame& frame : during)
    CHECK(std::abs(frame.motion[jawOpen] - loudness(frame)) < 0.02F);
}

TEST_CASE("A voice at real-time pace starts within seven frames and never runs dry",
          "[conversation]") {
  const int rate = GENERATE(8000, 16000, 22050, 24000, 44100, 48000);
  auto talk = start(stand_in_engine(), rate);
  auto reply = talk.speak();
  std::vector<Frame> frames;
  for (int i = 0; i < 200; ++i) {
    reply.push(tone(0.04, rate));
    frames.push_back(talk.advance());
  }
  CHECK(std::ranges::count(std::span(frames).subspan(6), State::speaking, &Frame::state) == 194);
}

TEST_CASE("The head hears the user, but not its own echo or a stalled microphone",
          "[conversation]") {
  auto talk = start(stand_in_engine());
  const auto loudest_heard = [&](int frames, bool sounding) {
    float loudest = 0;
    for (int i = 0; i < frames; ++i) {
      if (sounding) talk.listen(tone(0.04, 16000));
      loudest = std::max(loudest, talk.advance().motion[browInnerUp]);
    }
    return loudest;
  };
  CHECK(loudest_heard(20, true) > 0.4F);
  loudest_heard(25, false);
  CHECK(loudest_heard(20, false) < 1e-5F);
  talk.speak().push(tone(2, 16000));
  CHECK(loudest_heard(58, true) < 1e-5F);  // The echo comes 320 ms late.
  CHECK(loudest_heard(20, false) < 1e-5F);
  CHECK(loudest_heard(20, true) > 0.4F);
}

TEST_CASE("Cross-talk: four conversations at once each equal their solo run", "[conversation]") {
  const auto run = [](const Engine& engine, int seed) {
    auto talk = engine.start({.size = 32, .seed = static_cast<std::uint64_t>(seed)});
    talk.speak().push(tone(2 + seed, 16000));
    std::vector<float> record;
    for (int i = 0; i < 150; ++i) {
      if (seed == 1 && i == 33) talk.interrupt();
      const Frame frame = i % 30 == 0 ? talk.next_frame() : talk.advance();
      record.insert(record.end(), frame.motion.begin(), frame.motion.end());
      record.insert(record.end(), frame.pixels.begin(), frame.pixels.end());
    }
    return record;
  };
  const Engine shared = stand_in_engine(3);
  std::array<std::future<std::vector<float>>, 4> together;
  for (int seed = 0; seed < 4; ++seed)
    together.at(seed) = std::async(std::launch::async, run, shared, seed);
  for (int seed = 0; seed < 4; ++seed) {
    const Tensor difference =
        to_tensor(together.at(seed).get()) - to_tensor(run(stand_in_engine(1), seed));
    // In a GPU's batch the rig may round differently, and with it a pixel, by a whole level.
    const bool may_round = device().is_cuda();
    CHECK(((difference == 0) | (difference.abs() == (may_round ? 1 : 0))).all().item<bool>());
  }
}

TEST_CASE("Pushes and interrupts may come from other threads", "[conversation]") {
  auto talk = start(stand_in_engine(), 24000);
  const Sound chunk = tone(0.1, 24000);
  std::atomic<bool> done = false;
  std::thread microphone([&] {
    for (; !done; std::this_thread::yield()) talk.listen(chunk);
  });
  std::thread voice([&] {
    for (int i = 0; i < 200; ++i) {
      auto reply = talk.speak();
      for (int n = 0; n < 4; ++n, std::this_thread::yield()) reply.push(chunk);
      if (i % 7 == 0) talk.interrupt();
    }
  });
  std::uint64_t finished = 0;
  bool in_order = true;
  while (finished < 200) {
    for (const Event& event : finished_events(advance(talk, 1)))
      in_order &= event.utterance == ++finished;
  }
  done = true;
  microphone.join();
  voice.join();
  CHECK(in_order);
}

TEST_CASE("Growth: memory and threads stay flat, and nothing runs while idle",
          "[conversation][long]") {
  if (!std::filesystem::exists("/proc/self/status")) SKIP("needs Linux's /proc");
  const Sound voice = tone(5, 24000);
  const auto threads_before = process_figure("Threads:");
  {
    const Engine engine = stand_in_engine();
    auto stalled = start(engine, 24000);
    const auto churn = [&](int count) {
      for (int i = 0; i < count; ++i) {
        Player player(start(engine, 24000));
        player.speak().push(voice);
        auto talk = start(engine, 24000);
        talk.speak().push(voice);
        advance(talk, 8);
        stalled.listen(voice);
      }
    };
    churn(100);
    const auto kilobytes = process_figure("VmRSS:");
    churn(1000);
    CHECK(process_figure("VmRSS:") - kilobytes < 8000);

    const Player unplayed(start(engine));
    const std::clock_t cpu = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    CHECK(std::clock() - cpu < CLOCKS_PER_SEC / 30);
  }
  CHECK(process_figure("Threads:") <= threads_before);
}

TEST_CASE("Misuse and failures come back as errors", "[conversation]") {
  const Engine engine = stand_in_engine();
  CHECK_THROWS_WITH(engine.start({.speak_rate = 0}), ContainsSubstring("speak_rate"));
  auto talk = start(engine, 4000);
  auto reply = talk.speak();
  CHECK_THROWS_WITH(reply.push(Sound{NAN}), ContainsSubstring("finite"));
  CHECK_THROWS_WITH(reply.push(Sound((kLongestQueueSeconds + 1) * 4000)),
                    ContainsSubstring("may wait"));
  Sound poisoned = tone(2, 4000);
  for (float& sample : std::span(poisoned).last(2000)) sample *= 100;
  reply.push(poisoned);
  reply.end();
  CHECK_THROWS_WITH(reply.push(poisoned), ContainsSubstring("already ended"));
  CHECK_THROWS_WITH(advance(talk, 50), ContainsSubstring("stand-in encoder failed"));
}

TEST_CASE("Frames and utterances may outlive their conversation and engine", "[conversation]") {
  Utterance reply;
  Frame frame;
  {
    auto talk = stand_in_engine().start({.size = 64, .pixels = Pixels::rgba});
    reply = talk.speak();
    frame = talk.next_frame();
  }
  reply.push(tone(1, 16000));
  REQUIRE(frame.pixels.size() == 64 * 64 * 4);
  CHECK(frame.pixels[3] == 0);
  CHECK(frame.pixels[(32 * 64 + 32) * 4 + 3] == 255);
}

TEST_CASE("A wide picture lies over its backdrop", "[conversation]") {
  ConversationOptions options{.size = 134, .height = 38};
  Random random{0};
  options.backdrop.resize(std::size_t{3} * 134 * 38);
  for (auto& level : options.backdrop) level = random.below(256);
  const Frame frame = stand_in_engine().start(options).next_frame();
  REQUIRE((frame.size == 134 && frame.height == 38 && frame.channels == 3));
  const auto shows_backdrop = [&](int x, int y) {
    const int first = 3 * (134 * y + x);
    return std::ranges::equal(frame.pixels.subspan(first, 3),
                              std::span(options.backdrop).subspan(first, 3));
  };
  CHECK((shows_backdrop(0, 0) && shows_backdrop(133, 37) && shows_backdrop(100, 5)));
  CHECK_FALSE(shows_backdrop(67, 19));
  options.height = 40;
  CHECK_THROWS_WITH(stand_in_engine().start(options), ContainsSubstring("backdrop"));
}
