#include <thread>

#include "base/random.hpp"
#include "head/arkit.hpp"
#include "support.hpp"

using namespace embodiedhead;
using namespace embodiedhead::tests;

namespace {

/// Plays the sound card's part. Silence is left out of what it has heard, so that no test depends
/// on how quickly frames are made.
struct Speakers {
  void pull(std::size_t samples) {
    Sound block(samples, NAN);
    player.pull(block);
    std::ranges::copy_if(block, std::back_inserter(heard),
                         [](float sample) { return sample != 0; });
    for (const Event& event : player.take_events()) {
      (event.kind == EventKind::speech_finished ? finished : started).push_back(event);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }

  Player player{stand_in_engine().start({.size = 32, .speak_rate = 24000})};
  Sound heard;
  std::vector<Event> started;
  std::vector<Event> finished;
};

}  // namespace

TEST_CASE("Blocks of any size carry every sample once", "[player]") {
  Speakers speakers;
  const Sound voice = tone(3.21, 24000);
  speakers.player.speak().push(voice);
  Random random{1};
  while (speakers.finished.empty())
    speakers.pull(1 + random.below(random.chance(0.1) ? 5000 : 400));
  CHECK(speakers.heard == voice);
  CHECK(speakers.started.size() == 1);
  CHECK(speakers.finished[0].played_ms == 3210);
  CHECK_FALSE(speakers.finished[0].interrupted);
}

TEST_CASE("After an interrupt, only what the callback took counts as played", "[player]") {
  // The second is cut within its last frame, which the conversation has already finished.
  const auto [seconds, cut] = GENERATE(std::pair(10.0, 24500U), std::pair(1.0, 23500U));
  Speakers speakers;
  speakers.player.speak().push(tone(seconds, 24000));
  speakers.player.speak().push(tone(1, 24000));
  while (speakers.heard.size() < cut) speakers.pull(100);
  const auto taken = std::ssize(speakers.heard);
  speakers.player.interrupt();
  while (speakers.finished.size() < 2) speakers.pull(100);
  CHECK(std::ssize(speakers.heard) == taken);
  CHECK(speakers.finished[0].played_ms == taken / 24);
  CHECK(speakers.finished[0].interrupted);
  CHECK(speakers.finished[1].played_ms == 0);
  CHECK(speakers.started.size() == 1);

  speakers.player.speak().push(tone(0.5, 24000));
  while (speakers.finished.size() < 3) speakers.pull(480);
  CHECK(speakers.finished[2].played_ms == 500);
}

TEST_CASE("The picture is that of the sound now playing", "[player]") {
  Speakers speakers;
  CHECK(speakers.player.picture().pixels.size() == 32 * 32 * 3);
  speakers.player.speak().push(tone(2, 24000));
  std::atomic<bool> done = false;
  std::thread window([&] {
    while (!done) speakers.player.picture();
  });
  while (speakers.heard.size() < 30000) speakers.pull(333);
  const Frame frame = speakers.player.picture();
  done = true;
  window.join();
  CHECK(frame.sound[0] == speakers.heard[(speakers.heard.size() - 1) / 960 * 960]);
}

TEST_CASE("An error on the player's thread reaches the caller", "[player]") {
  Speakers speakers;
  Sound poisoned = tone(1, 24000);
  for (float& sample : poisoned) sample *= 100;
  speakers.player.speak().push(poisoned);
  const auto play = [&] {
    while (speakers.finished.empty()) speakers.pull(480);
  };
  CHECK_THROWS_WITH(play(), ContainsSubstring("stand-in encoder failed"));
}
