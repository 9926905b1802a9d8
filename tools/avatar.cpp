#include "base/files.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "data/motion_file.hpp"
#include "fit/average_face.hpp"
#include "fit/photo_avatar.hpp"
#include "fit/preview.hpp"
#include "head/clay.hpp"

namespace embodiedhead::tools {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::vector<fs::path> photos;
  fs::path output;
  fs::path preview;
  fs::path flame;
  fs::path shape;
  std::string layout = "flame";
};

void check_outputs(const Options& options) {
  check_distinct({options.output, options.preview}, options.photos);
  for (const auto& path : {options.output, options.preview}) {
    if (!path.empty()) check_writable(path);
  }
}

void create(const Options& options) {
  check_outputs(options);
  const auto avatar = fit::avatar_from_photo(options.photos[0]);
  throw_if_stop_requested();
  head::write_avatar(options.output, *avatar);
  if (!options.preview.empty()) media::write_png(options.preview, {fit::preview(avatar, 512)});
}

void average(const Options& options) {
  check_outputs(options);
  const auto face = fit::average_face(options.photos);
  throw_if_stop_requested();
  media::write_png(options.output, face);
}

void clay(const Options& options) {
  check_distinct({options.output}, {options.flame, options.shape});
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

  auto* command = avatar->add_subcommand("create", "Make an avatar from a photo");
  command->footer("Example: embodiedhead avatar create me.jpg -o me.safetensors");
  command->add_option("PHOTO", options->photos, "A portrait, facing the camera")
      ->required()
      ->expected(1);
  command->add_option("-o,--output", options->output, "The avatar file")->required();
  command->add_option("--preview", options->preview, "Also write a PNG of eight expressions");
  command->callback([options] { create(*options); });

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
