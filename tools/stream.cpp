#include <spdlog/spdlog.h>

#include <fstream>

#include "base/clock.hpp"
#include "commands.hpp"
#include "head_options.hpp"
#include "live_link_options.hpp"
#include "media/video_writer.hpp"
#include "server/live_link_sender.hpp"
#include "server/messages.hpp"
#include "signals.hpp"
#include "stream_inputs.hpp"

namespace embodiedhead::tools {
namespace {

using Clock = std::chrono::steady_clock;

struct Options {
  StreamSources sources;
  int rate = 16000;
  std::string output;
  std::filesystem::path audio_out;
  std::filesystem::path events;
  std::string live_link;
  std::string subject = "embodiedhead";
  head::live_link::HeadScale head_scale{};
  HeadOptions head;
};

std::unique_ptr<media::VideoWriter> open_video(const Options& options) {
  if (options.output.empty() || options.output == "-") return nullptr;
  return std::make_unique<media::VideoWriter>(
      options.output, options.head.for_video(options.rate, 1, /*live=*/true));
}

class Outputs {
 public:
  explicit Outputs(const Options& options)
      : video_(open_video(options)),
        raw_(options.output == "-" ? "-" : "", 50),
        sound_(options.audio_out, 1500, Outlet::Earlier::kept_until_finished),
        events_(options.events, 1500) {}

  void write(const Frame& frame) {
    for (const Event& event : frame.events) events_.write(server::event_text(event) + "\n");
    sound_.write(server::sound_bytes(frame));
    if (video_) {
      video_->write(frame, {frame.sound.begin(), frame.sound.end()});
    } else {
      raw_.write({frame.pixels.begin(), frame.pixels.end()});
    }
  }

  void finish() {
    if (video_) video_->finish();
    for (Outlet* outlet : {&raw_, &sound_, &events_}) outlet->finish();
  }

 private:
  std::unique_ptr<media::VideoWriter> video_;
  Outlet raw_;
  Outlet sound_;
  Outlet events_;
};

void check_names(const Options& options) {
  const auto& [speak, listen, control] = options.sources;
  auto inputs = options.head.inputs();
  inputs.insert(inputs.end(), {speak, listen, control});
  const std::vector<std::filesystem::path> outputs{options.output, options.audio_out,
                                                   options.events};
  require(!speak.empty() || !listen.empty() || !control.empty(),
          "name an input with --speak or --listen");
  require(!options.output.empty() || !options.live_link.empty(),
          "name a video with -o, or a receiver with --live-link");
  require(std::ranges::count(inputs, "-") <= 1, "only one input can be standard input");
  require(std::ranges::count(outputs, "-") <= 1, "only one output can be standard output");
  check_distinct(outputs, inputs);
  // They are opened only once the model has loaded, so that no reader is kept waiting.
  for (const auto& path : outputs) {
    const bool file = !path.empty() && path != "-" && !media::is_url(path.string()) &&
                      !std::filesystem::is_other(path);
    if (file && !std::filesystem::is_regular_file(path)) check_writable(path);
    if (file && path == options.output) open_video(options);
  }
  for (const auto& pcm : {speak, listen}) {
    if (pcm == "-" || !std::filesystem::is_regular_file(pcm)) continue;
    std::string magic(4, '\0');
    std::ifstream(pcm, std::ios::binary).read(magic.data(), 4);
    if (magic == "RIFF" || magic == "fLaC" || magic == "OggS" || magic == "ID3\3" ||
        magic == "ID3\4") {
      bad_file(pcm,
               "is a sound file, not raw samples; convert it with ffmpeg -ac 1 -ar {} -f s16le",
               options.rate);
    }
  }
}

void stream(const Options& options) {
  check_names(options);
  std::function<void(const Frame&)> send_live_link;
  if (!options.live_link.empty()) {
    send_live_link =
        server::live_link_sender(options.live_link, options.subject, options.head_scale);
  }
  StreamInputs inputs(options.sources, options.rate);
  auto settings =
      options.head.for_conversation(options.output == "-" ? Pixels::rgb : Pixels::yuv420);
  settings.speak_rate = settings.listen_rate = options.rate;
  if (options.output.empty()) settings.pixels = Pixels::none;
  const Engine engine = options.head.model.load_engine(/*warm_up=*/true);
  if (send_live_link) head::live_link::check_layout(engine.layout());
  Conversation conversation = engine.start(settings);
  Outputs outputs(options);

  std::int64_t frames = 0;
  std::int64_t late = 0;
  std::uint64_t last_finished = 0;
  auto start = Clock::now() + kFrameTime;
  // Ctrl-C is how a live stream is usually ended, so what has been made so far is kept.
  while (!stop_requested() && (!inputs.exhausted() || last_finished < inputs.last_utterance())) {
    inputs.run_until(start + frames * kFrameTime, frames, conversation);
    const Frame frame = conversation.next_frame();
    inputs.note(frame);
    if (send_live_link) send_live_link(frame);
    outputs.write(frame);
    for (const Event& event : frame.events) {
      if (event.kind == EventKind::speech_finished) last_finished = event.utterance;
    }
    // No window is ready before the first frame, so the clock starts once that is out.
    if (frames == 0) start = Clock::now();
    ++frames;
    if (Clock::now() > start + frames * kFrameTime) ++late;
  }
  outputs.finish();
  spdlog::info("streamed {} frames, {} of them late", frames, late);
}

}  // namespace

void add_stream(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  auto* command = app.add_subcommand("stream", "Run a live head between files or pipes");
  command->footer(
      "PCM is a file, a pipe or -, of mono 16-bit samples.\n"
      "Example: embodiedhead stream --speak voice.pcm --rate 24000 -o live.mp4");
  command->add_option("--speak", options->sources.speak, "The head's voice")->type_name("PCM");
  command->add_option("--listen", options->sources.listen, "The microphone")->type_name("PCM");
  command->add_option("--rate", options->rate, "Of all the sound, in Hz")
      ->check(CLI::Range(kLowestRate, kHighestRate));
  command->add_option("-o,--output", options->output,
                      "A video file, a URL, or - for raw RGB24 or RGBA");
  auto* live_link =
      command->add_option("--live-link", options->live_link, "Send Live Link Face UDP")
          ->type_name("HOST[:PORT]");
  command->add_option("--subject", options->subject, "Its name in the engine")->needs(live_link);
  add_head_scale(*command, options->head_scale)->needs(live_link);
  command->add_option("--audio-out", options->audio_out, "The frames' sound")->type_name("PCM");
  command->add_option("--control", options->sources.control,
                      R"(Lines such as {"command":"interrupt"} and {"command":"end_speech"})");
  command->add_option("--events", options->events, "Write events as JSON lines");
  options->head.add_to(*command, /*live=*/true);
  command->callback([options] { stream(*options); });
}

}  // namespace embodiedhead::tools
