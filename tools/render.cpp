#include <spdlog/spdlog.h>

#include <optional>

#include "base/fail.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "head/motion_csv.hpp"
#include "head_options.hpp"
#include "media/recorded_talk.hpp"
#include "media/video_writer.hpp"

namespace embodiedhead::tools {
namespace {

struct Options {
  media::TalkFiles files;
  std::filesystem::path output;
  std::filesystem::path motion;
  HeadOptions head;
};

void render(const Options& options) {
  const auto began = std::chrono::steady_clock::now();
  const auto& [files, output, motion, head] = options;
  require(!output.empty() || !motion.empty(), "name a video with -o, or a CSV file with --motion");
  check_distinct({output, motion}, {files.speak, files.listen, files.labels, head.avatar});
  if (!motion.empty()) check_writable(motion);
  media::RecordedTalk talk(files);
  auto settings = head.for_conversation();
  settings.speak_rate = settings.listen_rate = talk.rate();
  std::optional<media::VideoWriter> video;
  if (output.empty()) {
    settings.pixels = Pixels::none;
  } else {
    video.emplace(output.string(), media::VideoOptions{settings.size, talk.rate(), talk.channels(),
                                                       head.engine.threads});
  }

  const Engine engine = head.load_engine(/*warm_up=*/false);
  Conversation conversation = engine.start(settings);
  std::optional<head::MotionCsvWriter> csv;
  if (!motion.empty()) csv.emplace(motion, head::find_layout(engine.layout()));
  double seconds = 0;
  {
    ProgressMeter progress("Rendering");
    for (std::vector<float> sound; !(sound = talk.feed(conversation)).empty();) {
      Frame frame = conversation.next_frame();
      seconds = frame.seconds() + 1.0 / kFramesPerSecond;
      progress.update(seconds, talk.seconds());
      if (csv) csv->write(frame.motion);
      if (video) video->write(std::move(frame), std::exchange(sound, {}));
    }
  }
  if (video) video->finish();
  if (csv) csv->commit();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  spdlog::info("wrote {}: {:.1f} s in {:.1f} s", (video ? output : motion).string(), seconds,
               taken.count());
}

}  // namespace

void add_render(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  auto* command = app.add_subcommand("render", "Turn a sound file into a video of a talking head");
  command->footer("Example: embodiedhead render speech.wav -o out.mp4");
  command->add_option("SPEAK", options->files.speak, "The head's voice; - for standard input");
  command->add_option("-o,--output", options->output, "The video");
  command->add_option("--listen", options->files.listen, "The other speaker, on the same timeline");
  command->add_option("--labels", options->files.labels, "Lines of: start end speak|listen");
  command->add_option("--motion", options->motion, "Write the motion values as CSV");
  options->head.add_to(*command);
  command->callback([options] { render(*options); });
}

}  // namespace embodiedhead::tools
