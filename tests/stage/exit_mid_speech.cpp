// Ends while a worker has the next window. The argument names what is then still alive.

#include <embodiedhead/embodiedhead.hpp>

#include <cmath>
#include <future>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

using namespace embodiedhead;

namespace {

// These go after every static that LibTorch makes while it runs.
std::optional<Engine> global_engine;
std::optional<Conversation> global_conversation;
std::optional<Player> global_player;

Conversation speaking(const Engine& engine) {
  std::vector<float> voice(160'000);
  for (std::size_t i = 0; i < voice.size(); ++i) voice[i] = std::sin(static_cast<float>(i) / 9) / 3;
  auto talk = engine.start({.pixels = Pixels::none});
  talk.speak().push(voice);
  for (int frame = 0; frame < 18; ++frame) talk.advance();
  std::this_thread::sleep_for(std::chrono::milliseconds(10));  // For the worker to begin.
  return talk;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view alive = argv[1];
  const Engine& engine = global_engine.emplace(Engine::load({.threads = 2}));
  if (alive == "conversation") {
    global_conversation = speaking(engine);
  } else if (alive == "player") {
    std::vector<float> block(160'000);
    global_player.emplace(speaking(engine)).pull(block);
  } else {
    // As in a pool, the thread stays after its conversation has gone.
    static std::promise<void> done;
    std::thread([&engine] {
      speaking(engine);
      done.set_value();
      std::this_thread::sleep_for(std::chrono::minutes(1));
    }).detach();
    done.get_future().wait();
  }
}
