#include <spdlog/spdlog.h>
#include <opencv2/core/utility.hpp>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <iostream>

#include "commands.hpp"
#include "head_options.hpp"
#include "nn/runtime.hpp"
#include "server/server.hpp"
#include "signals.hpp"

namespace embodiedhead::tools {
namespace {

constexpr int kConversationsOnAGpu = 16;

struct Options {
  server::Settings server;
  int conversations = 0;
  HeadOptions head;
};

server::Cast load_cast(const HeadOptions& head) {
  const auto with_photo = [head](const std::filesystem::path& photo) {
    const nn::ThreadLimit one_thread(1);  // The rest are for live heads.
    HeadOptions chosen = head;
    chosen.avatar = photo;
    chosen.model.flame.clear();
    return chosen.for_conversation(Pixels::rgb);
  };
  const auto options = head.for_conversation(Pixels::rgb);
  // An engine leaves one of its threads to its caller, and a server's callers mostly sleep.
  ModelOptions model = head.model;
  model.engine.threads = std::min(model.engine.threads + 1, kMostThreads);
  const Engine engine = model.load_engine(/*warm_up=*/true);
  // A face that does not suit the model fails now, and not at each client.
  engine.start(options).next_frame();
  throw_if_stop_requested();
  return {engine, options, with_photo, head.for_video(0, 0, /*live=*/false)};
}

void serve(Options options) {
  cv::setNumThreads(1);  // Its helpers would spin from one frame to the next, and fill a core.
  const EngineOptions& engine = options.head.model.engine;
#ifdef __GLIBC__
  // Otherwise each thread in turn comes to keep a window's worth of freed memory.
  mallopt(M_ARENA_MAX, engine.threads);
#endif
  const int usual = engine.device == "cpu" ? engine.threads : kConversationsOnAGpu;
  options.server.heed_lateness = options.conversations == 0;
  options.server.conversations = options.conversations == 0 ? usual : options.conversations;
  const auto announce = [&](const std::string& url) {
    spdlog::info("open this page, and stop with Ctrl-C (conversations at once: {})",
                 options.server.conversations);
    std::cout << url << '\n' << std::flush;
  };
  server::serve(options.server, [&] { return load_cast(options.head); }, announce);
}

}  // namespace

void add_serve(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  auto& settings = options->server;
  auto* command = app.add_subcommand("serve", "Serve live heads, and a page to talk to one");
  command->footer("Example: embodiedhead serve --avatar me.jpg");
  command->add_option("--port", settings.port, "0 takes any free one")->check(CLI::Range(0, 65535));
  command->add_option("--host", settings.host, "An IP address; any but loopback needs a token");
  command->add_option("--token", settings.token, "What clients must present")
      ->envname("EMBODIEDHEAD_TOKEN");
  command->add_option("--allow-origin", settings.origins, "Other pages that may open conversations")
      ->default_str("");
  command
      ->add_option("--conversations", options->conversations,
                   "The most with pictures; 0 is one a core, while frames are on time")
      ->check(CLI::Range(0, 256));
  command->add_option("--idle", settings.idle_seconds, "Seconds until a quiet client is dropped")
      ->check(CLI::Range(1, 86400));
  command->add_option("--grace", settings.grace_seconds, "Seconds to finish in, after SIGTERM")
      ->check(CLI::Range(0, 86400));
  options->head.add_to(*command, /*live=*/true);
  command->callback([options] { serve(*options); });
}

}  // namespace embodiedhead::tools
