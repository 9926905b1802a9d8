#include <spdlog/spdlog.h>

#include <optional>

#include "api/painter.hpp"
#include "api/stages.hpp"
#include "base/clock.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "data/motion_file.hpp"
#include "head/clay.hpp"
#include "head/motion_csv.hpp"
#include "head_options.hpp"
#include "live_link_options.hpp"
#include "media/film.hpp"

namespace embodiedhead::tools {
namespace {

struct Options {
  media::TalkFiles files;
  std::filesystem::path output;
  std::filesystem::path motion;
  std::filesystem::path from_motion;
  bool live_link = false;
  head::live_link::HeadScale head_scale{};
  HeadOptions head;
};

/// Returns the number of frames.
std::int64_t render_talk(const Options& options) {
  const auto& [files, output, motion, from_motion, live_link, head_scale, head] = options;
  require(!output.empty() || !motion.empty(), "name a video with -o, or a CSV file with --motion");
  media::RecordedTalk talk(files);
  std::optional<media::Film> film;
  if (!output.empty()) film.emplace(output, head.for_video(talk.rate(), talk.channels(), false));
  const auto settings = head.for_conversation(Pixels::yuv420);

  const Engine engine = head.model.load_engine(/*warm_up=*/false);
  std::optional<head::MotionCsvWriter> table;
  std::optional<head::live_link::CsvWriter> take;
  if (live_link) {
    head::live_link::check_layout(engine.layout());
    take.emplace(motion, head_scale);
  } else if (!motion.empty()) {
    table.emplace(motion, head::find_layout(engine.layout()));
  }
  ProgressMeter progress("Rendering");
  const auto frames =
      media::perform(talk, engine, settings, film ? &*film : nullptr, [&](const Frame& frame) {
        progress.update(frame.seconds(), talk.seconds());
        if (table) table->write(frame.motion);
        if (take) take->write(frame.motion);
      });
  if (table) table->commit();
  if (take) take->commit();
  return frames;
}

head::Appearance model_face(const data::SavedMotion& motion, const ModelOptions& model) {
  if (!model.flame.empty()) {
    return head::appearance_of(
        head::clay_avatar(head::Flame(model.flame), *motion.layout, motion.identity));
  }
  require(!motion.layout->is_flame() || !model.engine.model.empty(), "this motion needs FLAME; {}",
          head::kHowToGetFlame);
  return load_appearance(open_model(model.engine.model), at::Device(model.engine.device));
}

/// The video is as long as the motion, and the sound is cut or padded to fit.
std::int64_t render_saved_motion(const Options& options) {
  const data::SavedMotion saved = data::read_motion(options.from_motion);
  const auto avatar = options.head.named_avatar();
  const head::Appearance face =
      avatar ? head::appearance_of(avatar) : model_face(saved, options.head.model);
  const Tensor motion = saved.in(*face.layout);
  std::optional<media::RecordedTalk> talk;
  if (!options.files.speak.empty() || !options.files.listen.empty()) talk.emplace(options.files);
  const int rate = talk ? talk->rate() : kModelRate;
  const int channels = talk ? talk->channels() : 1;
  media::Film film(options.output, options.head.for_video(rate, channels, /*live=*/false));

  const EngineOptions& engine = options.head.model.engine;
  const auto studio = engine.device == "cpu" ? nullptr : std::make_unique<Studio>(engine.device);
  Workers workers(engine.threads - 1);
  Painter painter(face, options.head.settings(avatar, Pixels::yuv420), workers, studio.get());
  ProgressMeter progress("Rendering");
  for (std::int64_t i = 0; i < motion.size(0); ++i) {
    auto sound = talk ? talk->next_sound() : std::vector<float>();
    sound.resize((first_sample(i + 1, rate) - first_sample(i, rate)) * channels);
    film.add(painter, {.index = i, .motion = elements(motion[i])}, std::move(sound));
    progress.update(static_cast<double>(i), static_cast<double>(motion.size(0)));
  }
  film.finish(painter);
  return motion.size(0);
}

void render(const Options& options) {
  const auto began = std::chrono::steady_clock::now();
  const auto& [files, output, motion, from_motion, live_link, head_scale, head] = options;
  auto inputs = head.inputs();
  inputs.insert(inputs.end(), {files.speak, files.listen, files.labels, from_motion});
  check_distinct({output, motion}, inputs);
  for (const auto& path : {output, motion}) {
    if (!path.empty()) check_writable(path);
  }
  for (const auto& sound : {files.speak, files.listen}) media::check_sound(sound, show_progress());
  const auto frames = from_motion.empty() ? render_talk(options) : render_saved_motion(options);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
  spdlog::info("wrote {}: {:.1f} s in {:.1f} s", (output.empty() ? motion : output).string(),
               static_cast<double>(frames) / kFrameRate, taken.count());
}

}  // namespace

void add_render(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  auto* command = app.add_subcommand("render", "Turn a sound file into a video of a talking head");
  command->footer("Example: embodiedhead render speech.wav -o out.mp4");
  command->add_option("SPEAK", options->files.speak, "The head's voice; - for standard input");
  auto* output = command->add_option("-o,--output", options->output, "The video");
  command->add_option("--listen", options->files.listen, "The other speaker, on the same timeline");
  auto* labels =
      command->add_option("--labels", options->files.labels, "Lines of: start end speak|listen");
  auto* motion = command->add_option("--motion", options->motion, "Write the motion values as CSV");
  auto* live_link =
      command->add_flag("--live-link", options->live_link, "Write it as Live Link Face does")
          ->needs(motion);
  add_head_scale(*command, options->head_scale)->needs(live_link);
  command->add_option("--from-motion", options->from_motion, "Draw saved motion: CSV, .npy or .npz")
      ->needs(output)
      ->excludes(motion, labels);
  options->head.add_to(*command, /*live=*/false);
  command->callback([options] { render(*options); });
}

}  // namespace embodiedhead::tools
