#include "console.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>
#include <indicators/progress_bar.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <format>
#include <iostream>

#include "signals.hpp"

namespace embodiedhead::tools {

using namespace std::chrono_literals;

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
    std::cout << sections.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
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

}  // namespace embodiedhead::tools
