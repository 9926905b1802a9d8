#include "head_options.hpp"

extern "C" {
#include <libavutil/parseutils.h>
}

#include <opencv2/imgcodecs.hpp>

#include "api/model_folder.hpp"
#include "fit/photo_avatar.hpp"
#include "head/clay.hpp"

namespace embodiedhead::tools {

void HeadOptions::add_to(CLI::App& command, bool live) {
  auto& group = *command.add_option_group("HEAD");
  group.add_option("--avatar", avatar, "An avatar file, or a photo");
  group.add_option("--size", conversation.size, "The picture's side")
      ->check(CLI::Range(kSmallestSize, kLargestSize));
  group.add_option("--background", background, "A colour's name, or #rrggbb");
  group.add_option("--head-motion", conversation.head_motion, "How much the head moves")
      ->check(CLI::Range(0.0, 1.0));
  if (live) group.add_flag("--whole-windows", whole_windows, "Use the paper's four-second windows");
  model.add_to(command);
}

ConversationOptions HeadOptions::settings() const {
  ConversationOptions options = conversation;
  options.seed = model.seed;
  options.steps = model.steps;
  options.windows = whole_windows ? Windows::whole : Windows::growing;
  std::array<std::uint8_t, 4> rgba{};
  require(av_parse_color(rgba.data(), background.c_str(), -1, nullptr) >= 0 && rgba[3] == 255,
          R"(--background: "{}" is not a colour's name or #rrggbb)", background);
  options.background = {rgba[0], rgba[1], rgba[2]};
  return options;
}

media::VideoOptions HeadOptions::for_video(int rate, int channels, bool live) const {
  return {conversation.size,    rate, channels,
          model.engine.threads, live, at::Device(model.engine.device).index()};
}

std::shared_ptr<const head::Avatar> HeadOptions::named_avatar() const {
  if (avatar.empty()) return nullptr;
  require(model.flame.empty(), "--avatar and --flame each name a face; give only one");
  if (cv::haveImageReader(avatar.string())) return fit::avatar_from_photo(avatar);
  return std::make_shared<head::Avatar>(head::read_avatar(avatar));
}

ConversationOptions HeadOptions::for_conversation() const {
  ConversationOptions options = settings();
  options.avatar = Avatar(named_avatar());
  if (!model.flame.empty()) {
    const auto& layout = head::find_layout(open_model(model.engine.model).config.layout);
    options.avatar = Avatar(head::clay_avatar(head::Flame(model.flame), layout));
  }
  return options;
}

}  // namespace embodiedhead::tools
