#include "console.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>
#include <indicators/progress_bar.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>

#include "base/fail.hpp"

namespace embodiedhead::tools {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

std::atomic<bool> stopping = false;

extern "C" void request_stop(int signal) {
  stopping = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

ProgressMeter::ProgressMeter(std::string task) : task_(std::move(task)) {}

ProgressMeter::~ProgressMeter() {
  if (bar_) std::cerr << "\r\x1b[K";
}

void ProgressMeter::update(double done, double total) {
  throw_if_stop_requested();
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < (terminal ? 100ms : 10s)) return;
  shown_ = now;
  const int percent = total > 0 ? std::min(99, static_cast<int>(100 * done / total)) : 0;
  const auto text = total > 0 ? std::format("{}%", percent) : std::format("{:.0f}", done);
  if (!terminal) {
    spdlog::info("{}: {}", task_, text);
    return;
  }
  namespace option = indicators::option;
  if (!bar_) {
    bar_ = std::make_unique<indicators::ProgressBar>(
        option::BarWidth{30}, option::PrefixText{task_ + " "}, option::Stream{std::cerr});
  }
  bar_->set_option(option::PostfixText{text});
  bar_->set_progress(percent);
}

ProgressCallback show_progress() {
  return [task = std::string(),
          meter = std::shared_ptr<ProgressMeter>()](const Progress& progress) mutable {
    if (progress.task != task) {
      task = progress.task;
      meter = std::make_shared<ProgressMeter>(task);
    }
    if (stop_requested()) return false;
    meter->update(static_cast<double>(progress.done), static_cast<double>(progress.total));
    return true;
  };
}

void print_sections(const nlohmann::ordered_json& sections, bool json) {
  if (json) {
    std::cout << sections.dump() << '\n';
    return;
  }
  for (const auto& [title, section] : sections.items()) {
    std::cout << title << '\n';
    for (const auto& [name, value] : section.items()) {
      std::string text = value.is_string() ? value.get<std::string>() : value.dump();
      if (value.is_number_float()) text = std::format("{:.2f}", value.get<double>());
      std::cout << std::format("  {:32}{}\n", name, text);
    }
  }
}

void catch_stop_signals() {
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe is then an ordinary write error.
}

bool stop_requested() { return stopping; }

void throw_if_stop_requested() {
  if (stopping) fail(ErrorKind::cancelled, "stopped");
}

void check_distinct(const std::vector<fs::path>& outputs, std::vector<fs::path> inputs) {
  for (const auto& output : outputs) {
    if (output.empty() || output == "-") continue;
    for (const auto& other : inputs) {
      std::error_code missing;
      const bool same = fs::equivalent(output, other, missing) ||
                        fs::absolute(output).lexically_normal() ==
                            (other.empty() ? other : fs::absolute(other).lexically_normal());
      require(!same, "{}: an output cannot also be an input or another output", output.string());
    }
    inputs.push_back(output);
  }
}

}  // namespace embodiedhead::tools
