#include "signals.hpp"

#include <atomic>
#include <csignal>

#include "base/fail.hpp"

namespace embodiedhead::tools {
namespace {

std::atomic<bool> stopping = false;

extern "C" void request_stop(int signal) {
  stopping = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

void catch_stop_signals() {
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
  if (std::signal(SIGHUP, request_stop) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // nohup
  // A closed pipe and a file past its quota are then ordinary write errors.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool stop_requested() { return stopping; }

void throw_if_stop_requested() {
  if (stopping) fail(ErrorKind::cancelled, "stopped");
}

}  // namespace embodiedhead::tools
