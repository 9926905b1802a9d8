// A head in a window. It listens to the microphone, and says a WAV file when you stop talking or
// press Space. Talk over it, or press Escape, to interrupt. Wear headphones: nothing here cancels
// echo, so through speakers it may interrupt itself.
//
//   desktop REPLY.wav [SECONDS]

#include <SDL3/SDL.h>
#include <embodiedhead/embodiedhead.hpp>

#include <array>
#include <iostream>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr int kRate = 24000;
constexpr int kSize = 512;
constexpr SDL_AudioSpec kFormat{SDL_AUDIO_F32, 1, kRate};
using Block = std::array<float, kRate / 100>;

template <typename T>
T checked(T result) {
  if (!result) throw std::runtime_error(SDL_GetError());
  return result;
}

std::vector<float> read_wav(const char* path) {
  SDL_AudioSpec format;
  Uint8* stored = nullptr;
  Uint32 stored_size = 0;
  checked(SDL_LoadWAV(path, &format, &stored, &stored_size));
  const std::unique_ptr<Uint8, decltype(&SDL_free)> owner(stored, SDL_free);
  Uint8* bytes = nullptr;
  int size = 0;
  checked(SDL_ConvertAudioSamples(&format, stored, static_cast<int>(stored_size), &kFormat, &bytes,
                                  &size));
  std::vector<float> samples(size / sizeof(float));
  SDL_memcpy(samples.data(), bytes, size);
  SDL_free(bytes);
  return samples;
}

void SDLCALL feed_speakers(void* player, SDL_AudioStream* stream, int bytes, int /*total*/) {
  for (Block block; bytes > 0; bytes -= sizeof block) {
    static_cast<embodiedhead::Player*>(player)->pull(block);
    SDL_PutAudioStreamData(stream, block.data(), sizeof block);
  }
}

// Stands in for your agent's voice detector.
struct TurnTaking {
  void hear(const Block& block, embodiedhead::Player& player, const std::vector<float>& reply) {
    const float energy = std::inner_product(block.begin(), block.end(), block.begin(), 0.0F);
    if (energy / static_cast<float>(block.size()) > 0.02F * 0.02F) {
      quiet_blocks = 0;
      if (++loud_blocks == 20) player.interrupt();
    } else if (++quiet_blocks == 100) {
      if (loud_blocks >= 20) player.speak().push(reply);
      loud_blocks = 0;
    }
  }

  int loud_blocks = 0;
  int quiet_blocks = 0;
};

void run(const std::vector<float>& reply, double seconds) {
  const auto engine = embodiedhead::Engine::load();
  embodiedhead::Player player(
      engine.start({.size = kSize, .speak_rate = kRate, .listen_rate = kRate}));

  SDL_Window* window = nullptr;
  SDL_Renderer* renderer = nullptr;
  checked(SDL_CreateWindowAndRenderer("embodiedhead", kSize, kSize, 0, &window, &renderer));
  SDL_Texture* texture = checked(SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGB24,
                                                   SDL_TEXTUREACCESS_STREAMING, kSize, kSize));
  using Stream = std::unique_ptr<SDL_AudioStream, decltype(&SDL_DestroyAudioStream)>;
  const auto open = [&](SDL_AudioDeviceID device, SDL_AudioStreamCallback callback) {
    Stream stream(checked(SDL_OpenAudioDeviceStream(device, &kFormat, callback, &player)),
                  SDL_DestroyAudioStream);
    checked(SDL_ResumeAudioStreamDevice(stream.get()));
    return stream;
  };
  const Stream speakers = open(SDL_AUDIO_DEVICE_DEFAULT_PLAYBACK, feed_speakers);
  const Stream microphone = open(SDL_AUDIO_DEVICE_DEFAULT_RECORDING, nullptr);

  TurnTaking turns;
  player.speak().push(reply);
  for (embodiedhead::Frame frame; frame.seconds() < seconds; SDL_Delay(10)) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
      if (event.type == SDL_EVENT_QUIT) return;
      if (event.type != SDL_EVENT_KEY_DOWN || event.key.repeat) continue;
      if (event.key.key == SDLK_SPACE) player.speak().push(reply);
      if (event.key.key == SDLK_ESCAPE) player.interrupt();
    }
    for (Block block; SDL_GetAudioStreamAvailable(microphone.get()) >= int{sizeof block};) {
      SDL_GetAudioStreamData(microphone.get(), block.data(), sizeof block);
      player.listen(block);
      turns.hear(block, player, reply);
    }
    for (const auto& event : player.take_events()) {
      if (event.kind != embodiedhead::EventKind::speech_finished) continue;
      std::cout << (event.interrupted ? "interrupted after " : "finished after ") << event.played_ms
                << " ms\n";
    }
    frame = player.picture();
    SDL_UpdateTexture(texture, nullptr, frame.pixels.data(), 3 * kSize);
    SDL_RenderTexture(renderer, texture, nullptr, nullptr);
    SDL_RenderPresent(renderer);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: desktop REPLY.wav [SECONDS]");
  checked(SDL_Init(SDL_INIT_VIDEO | SDL_INIT_AUDIO));
  run(read_wav(argv[1]), argc > 2 ? std::stod(argv[2]) : 1e9);
  SDL_Quit();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
