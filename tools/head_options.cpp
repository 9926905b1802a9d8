#include "head_options.hpp"

extern "C" {
#include <libavutil/parseutils.h>
}

#include <opencv2/imgcodecs.hpp>

#include "base/fail.hpp"
#include "base/workers.hpp"
#include "console.hpp"
#include "fit/photo_avatar.hpp"

namespace embodiedhead::tools {

void HeadOptions::add_to(CLI::App& command) {
  engine.threads = available_cores();
  auto& group = *command.add_option_group("HEAD");
  group.add_option("--avatar", avatar, "An avatar file, or a photo");
  group.add_option("--model", engine.model, "A model's folder");
  group.add_option("--encoder", engine.encoder, "A folder of the speech encoder's files");
  group.add_option("--size", conversation.size, "The picture's side")
      ->check(CLI::Range(kSmallestSize, kLargestSize));
  group.add_option("--background", background, "A colour's name, or #rrggbb");
  group.add_option("--steps", conversation.steps, "Euler steps")->check(CLI::Range(1, kMostSteps));
  group.add_option("--seed", conversation.seed, "Another seed moves the head differently");
  group.add_option("--head-motion", conversation.head_motion, "How much the head moves")
      ->check(CLI::Range(0.0, 1.0));
  group.add_flag("--whole-windows", whole_windows, "Use the paper's four-second windows");
  group.add_option("--device", device, "auto or cpu");
  group.add_option("--threads", engine.threads, "Cores to use")->check(CLI::Range(1, 1024));
  group.add_flag("--fp32", fp32, "Full precision, even where bf16 is quicker");
}

ConversationOptions HeadOptions::for_conversation() const {
  require(device == "auto" || device == "cpu", "--device {}: this version runs only on the CPU",
          device);
  ConversationOptions options = conversation;
  options.windows = whole_windows ? Windows::whole : Windows::growing;
  std::array<std::uint8_t, 4> rgba{};
  require(av_parse_color(rgba.data(), background.c_str(), -1, nullptr) >= 0 && rgba[3] == 255,
          R"(--background: "{}" is not a colour's name or #rrggbb)", background);
  options.background = {rgba[0], rgba[1], rgba[2]};
  if (!avatar.empty()) {
    options.avatar = cv::haveImageReader(avatar.string()) ? Avatar(fit::avatar_from_photo(avatar))
                                                          : Avatar::load(avatar);
  }
  return options;
}

Engine HeadOptions::load_engine(bool warm_up) const {
  EngineOptions options = engine;
  options.precision = precision();
  options.warm_up = warm_up;
  options.progress = show_progress();
  return Engine::load(options);
}

}  // namespace embodiedhead::tools
