#pragma once

#include <embodiedhead/progress.hpp>
#include <nlohmann/json_fwd.hpp>

#include <chrono>
#include <memory>
#include <string>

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

}  // namespace embodiedhead::tools
