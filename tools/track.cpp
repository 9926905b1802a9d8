#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/fail.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "fit/face_pictures.hpp"
#include "fit/landmarker.hpp"
#include "fit/tracker.hpp"
#include "head/motion_csv.hpp"
#include "media/video_reader.hpp"
#include "signals.hpp"

namespace embodiedhead::tools {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::vector<fs::path> videos;
  fs::path output;
  bool no_irises = false;
  fs::path avatar;
  int picture_size = 256;
};

std::vector<fs::path> output_names(const Options& options) {
  if (options.videos.size() == 1 && !fs::is_directory(options.output)) return {options.output};
  make_folder(options.output);
  std::vector<fs::path> names;
  names.reserve(options.videos.size());
  for (const auto& video : options.videos) {
    names.push_back(options.output / video.filename().replace_extension(".csv"));
  }
  return names;
}

std::vector<fit::Footage> find_landmarks(const Options& options) {
  cv::setNumThreads(1);  // The networks are too small to gain from more.
  fit::Landmarker landmarker(!options.no_irises);
  ProgressMeter progress("Tracking frames");
  std::vector<fit::Footage> videos;
  double frames = 0;
  for (const auto& path : options.videos) {
    fit::Footage& footage = videos.emplace_back();
    landmarker.forget();
    media::VideoReader video(path);
    while (const cv::Mat3b* picture = video.next()) {
      footage.push_back(landmarker(*picture));
      progress.update(++frames, 0);
    }
    const auto missing = std::ranges::count_if(footage, [](const auto& face) { return !face; });
    if (missing == std::ssize(footage)) bad_file(path, "no face found");
    if (missing > 0) {
      spdlog::warn("{}: filled in {} of {} frames that show no face", path.string(), missing,
                   footage.size());
    }
  }
  return videos;
}

void track(const Options& options) {
  for (const auto& video : options.videos) media::check_video(video);
  const auto outputs = output_names(options);
  const auto pictures_of = [](fs::path csv) { return csv.replace_extension(".safetensors"); };
  auto written = outputs;
  auto read = options.videos;
  std::optional<fit::Aligner> aligner;
  if (!options.avatar.empty()) {
    std::ranges::transform(outputs, std::back_inserter(written), pictures_of);
    read.push_back(options.avatar);
    aligner = fit::Aligner::of(head::read_avatar(options.avatar), options.avatar);
  }
  check_distinct(written, read);
  check_writable(outputs.front());

  const auto videos = find_landmarks(options);
  const fit::Tracker tracker(videos);
  for (std::size_t i = 0; i < videos.size(); ++i) {
    throw_if_stop_requested();
    head::MotionCsvWriter csv(outputs[i], head::find_layout("arkit"));
    const auto poses = tracker.track(videos[i]);
    for (const auto& pose : poses) csv.write(pose);
    if (aligner) {
      fit::write_face_pictures(
          pictures_of(outputs[i]),
          fit::crop_faces(options.videos[i], videos[i], poses, *aligner, options.picture_size));
    }
    csv.commit();
  }
}

}  // namespace

void add_track(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  auto* command = app.add_subcommand("track", "Turn video of a face into motion values");
  command->footer("Example: embodiedhead track talk.mp4 -o talk.csv");
  command->add_option("VIDEO", options->videos, "One video, or several of the same person")
      ->required();
  command->add_option("-o,--output", options->output, "A CSV file, or a folder for several")
      ->required();
  command->add_flag("--no-irises", options->no_irises,
                    "Twice as quick, with no gaze and rougher blinks");
  auto* pictures = command
                       ->add_option("--pictures", options->avatar,
                                    "Also save the faces, lined up with this avatar, for Stage II")
                       ->type_name("AVATAR");
  command->add_option("--picture-size", options->picture_size, "Their side")
      ->check(CLI::Range(32, 1024))
      ->needs(pictures);
  command->callback([options] { track(*options); });
}

}  // namespace embodiedhead::tools
