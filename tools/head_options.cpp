#include "head_options.hpp"

extern "C" {
#include <libavutil/parseutils.h>
}

#include <regex>

#include "api/model_folder.hpp"
#include "fit/backdrop.hpp"
#include "fit/photo_avatar.hpp"
#include "head/clay.hpp"
#include "media/image.hpp"

namespace embodiedhead::tools {
namespace {

cv::Size parse_size(const std::string& text) {
  std::smatch match;
  require(std::regex_match(text, match, std::regex(R"((\d{1,6})(?:(?:x|X|×)(\d{1,6}))?)")),
          R"(--size: "{}" is not N or WxH)", text);
  const cv::Size size(std::stoi(match[1]), std::stoi(match[match[2].matched ? 2 : 1]));
  require(std::min(size.width, size.height) >= kSmallestSize &&
              std::max(size.width, size.height) <= kLargestSize,
          "--size: each side runs from {} to {}", kSmallestSize, kLargestSize);
  return size;
}

}  // namespace

void HeadOptions::add_to(CLI::App& command, bool live) {
  auto& group = *command.add_option_group("HEAD");
  group.add_option("--avatar", avatar, "An avatar file, or a photo");
  group.add_option("--size", size, "The picture's side, or WxH");
  group.add_option("--background", background,
                   "A colour's name, #rrggbb, an image, photo or transparent");
  group.add_option("--head-motion", conversation.head_motion, "How much the head moves")
      ->check(CLI::Range(0.0, 1.0));
  group.add_option("--expressiveness", conversation.expressiveness, "Above 1 it exaggerates")
      ->check(CLI::Range(kLeastExpressive, kMostExpressive));
  if (live) group.add_flag("--whole-windows", whole_windows, "Use the paper's four-second windows");
  model.add_to(command);
}

std::vector<std::filesystem::path> HeadOptions::inputs() const {
  std::vector<std::filesystem::path> files{avatar, background, model.flame};
  for (const auto& folder : {model.engine.model, model.engine.encoder}) {
    for (const char* name : {"model.json", kMotionWeights, kModelAvatar, "config.json",
                             "preprocessor_config.json", "model.safetensors"}) {
      if (!folder.empty()) files.push_back(folder / name);
    }
  }
  return files;
}

std::shared_ptr<const head::Avatar> HeadOptions::named_avatar() const {
  if (avatar.empty()) return nullptr;
  require(model.flame.empty(), "--avatar and --flame each name a face; give only one");
  if (media::is_image(avatar)) return fit::avatar_from_photo(avatar).avatar;
  return std::make_shared<head::Avatar>(head::read_avatar(avatar));
}

ConversationOptions HeadOptions::settings(const std::shared_ptr<const head::Avatar>& face,
                                          Pixels opaque) const {
  ConversationOptions options = conversation;
  const cv::Size sides = parse_size(size);
  options.avatar = Avatar(face);
  options.size = sides.width;
  options.height = sides.height;
  options.pixels = opaque;
  options.seed = model.seed;
  options.steps = model.steps;
  options.windows = whole_windows ? Windows::whole : Windows::growing;
  std::array<std::uint8_t, 4> rgba{};
  if (background == "transparent") {
    options.pixels = Pixels::rgba;
  } else if (background == "photo") {
    options.backdrop = fit::backdrop_from_setting(face ? *face : head::Avatar(), sides);
  } else if (av_parse_color(rgba.data(), background.c_str(), -1, nullptr) >= 0 && rgba[3] == 255) {
    options.background = {rgba[0], rgba[1], rgba[2]};
  } else {
    require(std::filesystem::exists(background),
            R"(--background: "{}" is not a colour's name, #rrggbb, a file, photo or transparent)",
            background);
    options.backdrop = fit::backdrop_from_image(background, sides);
  }
  return options;
}

ConversationOptions HeadOptions::for_conversation(Pixels opaque) const {
  auto face = named_avatar();
  if (!model.flame.empty()) {
    const auto& layout = head::find_layout(open_model(model.engine.model).config.layout);
    face = head::clay_avatar(head::Flame(model.flame), layout);
  }
  return settings(face, opaque);
}

media::VideoOptions HeadOptions::for_video(int rate, int channels, bool live) const {
  const cv::Size sides = parse_size(size);
  return {sides.width,
          sides.height,
          background == "transparent",
          rate,
          channels,
          model.engine.threads,
          live,
          at::Device(model.engine.device).index()};
}

}  // namespace embodiedhead::tools
