#pragma once

#include <chrono>
#include <future>
#include <vector>

namespace embodiedhead {

/// Work on other threads, which this waits for as it goes. A worker still inside LibTorch when
/// `exit` destroys that library's statics would crash the program, or hang it.
class Unfinished {
 public:
  Unfinished() = default;
  Unfinished(const Unfinished&) = delete;
  Unfinished& operator=(const Unfinished&) = delete;
  ~Unfinished() {
    // A forked child has no workers, and must not wait for ever.
    for (const auto& work : work_) work.wait_for(std::chrono::seconds(10));
  }

  void add(std::shared_future<void> work) {
    std::erase_if(work_, [](const auto& earlier) {
      return earlier.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    work_.push_back(std::move(work));
  }

 private:
  std::vector<std::shared_future<void>> work_;
};

}  // namespace embodiedhead
