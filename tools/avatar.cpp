#include <spdlog/spdlog.h>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "data/motion_file.hpp"
#include "exchange/exchange.hpp"
#include "fit/average_face.hpp"
#include "fit/preview.hpp"
#include "fit/video_avatar.hpp"
#include "head/clay.hpp"
#include "signals.hpp"

namespace embodiedhead::tools {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::vector<fs::path> photos;
  fs::path input;
  fs::path output;
  fs::path preview;
  fs::path flame;
  fs::path shape;
  std::string layout = "flame";
  bool hold_back = false;
};

void check_outputs(const Options& options) {
  auto inputs = options.photos;
  inputs.insert(inputs.end(), {options.input, options.flame, options.shape});
  check_distinct({options.output, options.preview}, inputs);
  for (const auto& path : {options.output, options.preview}) {
    if (!path.empty()) check_writable(path);
  }
}

void create(Options options) {
  if (options.preview.empty())
    options.preview = fs::path(options.output).replace_extension(".preview.png");
  check_outputs(options);
  const auto made = media::is_image(options.input)
                        ? fit::VideoLikeness{fit::avatar_from_photo(options.input)}
                        : fit::avatar_from_video(options.input, options.hold_back, show_progress());
  throw_if_stop_requested();
  head::write_avatar(options.output, *made.avatar);
  media::write_png(options.preview, {fit::preview(made.avatar, 512)});
  spdlog::info("wrote {} and {}: its face is within {:.1f} dB of the original",
               options.output.string(), options.preview.string(), made.decibels);
  if (made.held_back) {
    spdlog::info("held back: {:.1f} dB, or {:.1f} dB from one frame", made.held_back->from_video,
                 made.held_back->from_one_frame);
  }
}

void import_avatar(const Options& options) {
  if (!fs::is_directory(options.input) && extension_of(options.input) != ".ply") {
    check_outputs(options);
    head::write_avatar(options.output, exchange::import_lam(options.input));
    return;
  }
  const fs::path folder =
      fs::is_directory(options.input) ? options.input : options.input.parent_path();
  check_distinct({options.output},
                 {options.flame, folder / "point_cloud.ply", folder / "flame_param.npz"});
  check_writable(options.output);
  require(!options.flame.empty(), "GaussianAvatars needs FLAME 2023; {}", head::kHowToGetFlame);
  head::write_avatar(options.output,
                     exchange::import_gaussian_avatar(folder, head::Flame(options.flame),
                                                      head::find_layout(options.layout)));
}

void export_avatar(const Options& options) {
  check_outputs(options);
  exchange::export_ply(options.output, head::read_avatar(options.input));
}

void average(const Options& options) {
  check_outputs(options);
  const auto face = fit::average_face(options.photos);
  throw_if_stop_requested();
  media::write_png(options.output, face);
}

void clay(const Options& options) {
  check_outputs(options);
  const Tensor identity =
      options.shape.empty() ? at::zeros(0) : data::read_motion(options.shape).identity;
  head::write_avatar(
      options.output,
      *head::clay_avatar(head::Flame(options.flame), head::find_layout(options.layout), identity));
}

}  // namespace

void add_avatar(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  auto* avatar = app.add_subcommand("avatar", "Make avatars")->require_subcommand(1);
  avatar->footer("Example: embodiedhead avatar create me.jpg -o me.safetensors");

  auto* command = avatar->add_subcommand("create", "Make an avatar from a photo or a short video");
  command->footer("Example: embodiedhead avatar create me.jpg -o me.safetensors");
  command->add_option("PHOTO", options->input, "A portrait, or a video of one person")->required();
  command->add_option("-o,--output", options->output, "The avatar file")->required();
  command->add_option("--preview", options->preview,
                      "The PNG of eight expressions; by default beside the avatar");
  command->add_flag("--hold-back", options->hold_back,
                    "Keep a video's last fifth to score the avatar on");
  command->callback([options] { create(*options); });

  command = avatar->add_subcommand("import", "Convert an avatar from LAM or GaussianAvatars");
  command->footer("Example: embodiedhead avatar import lam.zip -o me.safetensors");
  command->add_option("FILE", options->input, "LAM's zip, or GaussianAvatars' folder")->required();
  command->add_option("-o,--output", options->output, "The avatar file")->required();
  command->add_option("--flame", options->flame,
                      "For GaussianAvatars, from scripts/convert_flame.py");
  command->add_option("--layout", options->layout, "For GaussianAvatars: flame or dualtalk");
  command->callback([options] { import_avatar(*options); });

  command = avatar->add_subcommand("export", "Write an avatar at rest for splat viewers");
  command->footer("Example: embodiedhead avatar export me.safetensors -o me.ply");
  command->add_option("FILE", options->input, "The avatar file")->required();
  command->add_option("-o,--output", options->output, "A 3DGS PLY file")->required();
  command->callback([options] { export_avatar(*options); });

  command = avatar->add_subcommand("average", "Blend portraits into a face that is nobody's");
  command->footer("Example: embodiedhead avatar average portraits/*.jpg -o face.png");
  command->add_option("PHOTOS", options->photos, "Similar people, with shut mouths")
      ->required()
      ->expected(2, 200);
  command->add_option("-o,--output", options->output, "A PNG with a clear background")->required();
  command->callback([options] { average(*options); });

  command = avatar->add_subcommand("clay", "Make a grey avatar from FLAME's bare mesh");
  command->footer("Example: embodiedhead avatar clay flame.safetensors -o clay.safetensors");
  command->add_option("FLAME", options->flame, "From scripts/convert_flame.py")->required();
  command->add_option("-o,--output", options->output, "The avatar file")->required();
  command->add_option("--layout", options->layout, "flame or dualtalk");
  command->add_option("--shape", options->shape, "An .npz whose person it takes the shape of");
  command->callback([options] { clay(*options); });
}

}  // namespace embodiedhead::tools
