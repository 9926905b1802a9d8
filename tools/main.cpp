#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <opencv2/core/utils/logger.hpp>

extern "C" {
#include <libavutil/log.h>
}

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <embodiedhead/error.hpp>

#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "base/files.hpp"
#include "commands.hpp"
#include "signals.hpp"

namespace {

using namespace embodiedhead;

constexpr int kUsageStatus = 2;
constexpr int kStoppedStatus = 130;

void set_up_logging() {
  spdlog::set_default_logger(spdlog::stderr_color_mt("embodiedhead"));
  spdlog::set_pattern("%^%l%$: %v");
  // Their failures reach the user as our own one-line errors.
  av_log_set_level(AV_LOG_QUIET);
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
}

void keep_freed_memory() {
#ifdef __GLIBC__
  // Otherwise each large tensor is mapped afresh, and its page faults cost more than its sums.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
#endif
}

int report(const std::exception& error, int status) {
  const std::string_view message = error.what();
  spdlog::error("{}", message.substr(0, message.find('\n')));
  return status;
}

int run(int argc, char** argv) {
  CLI::App app("Gives a voice a face: sound in, a talking head out.", "embodiedhead");
  app.set_version_flag("--version", EMBODIEDHEAD_VERSION);
  app.footer("Example: embodiedhead render speech.wav -o out.mp4");
  app.require_subcommand(1);
  app.option_defaults()->always_capture_default();
  for (const auto add :
       {tools::add_render, tools::add_stream, tools::add_serve, tools::add_avatar, tools::add_track,
        tools::add_train, tools::add_eval, tools::add_bench, tools::add_info}) {
    add(app);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    spdlog::error("{} (see --help)", error.what());
    return kUsageStatus;
  }
  return 0;
}

int run_and_report(int argc, char** argv) {
  try {
    keep_freed_memory();
    set_up_logging();
    tools::catch_stop_signals();
    const int status = run(argc, argv);
    if (!std::cout.flush()) cannot_write("standard output", "it is closed or full");
    return status;
  } catch (const Error& error) {
    return report(error, error.kind() == ErrorKind::cancelled ? kStoppedStatus : 1);
  } catch (const std::bad_alloc&) {
    return report(std::runtime_error("out of memory"), 1);
  } catch (const std::exception& error) {
    return report(error, 1);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const int status = run_and_report(argc, argv);
  std::fflush(stdout);
  std::_Exit(status);  // Unloading LibTorch would take a further 70 ms.
}
