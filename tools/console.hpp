#pragma once

#include <embodiedhead/progress.hpp>
#include <nlohmann/json_fwd.hpp>

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace indicators {
class ProgressBar;
}

namespace embodiedhead::tools {

/// A bar on a terminal. In a log file, a line every ten seconds.
class ProgressMeter {
 public:
  explicit ProgressMeter(std::string task);
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter();

  /// `total` is 0 when unknown. Throws once the user has asked the program to stop.
  void update(double done, double total);

 private:
  std::string task_;
  std::unique_ptr<indicators::ProgressBar> bar_;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

/// Shows the library's progress, and cancels its work when the user asks the program to stop.
ProgressCallback show_progress();

/// Prints an object of objects, as JSON or as an indented list.
void print_sections(const nlohmann::ordered_json& sections, bool json);

/// Turns the first Ctrl-C or SIGTERM into a request, so that unfinished files get removed.
void catch_stop_signals();
bool stop_requested();
void throw_if_stop_requested();

/// Throws if an output is also an input or another output. Empty names are skipped.
void check_distinct(const std::vector<std::filesystem::path>& outputs,
                    std::vector<std::filesystem::path> inputs);

}  // namespace embodiedhead::tools
