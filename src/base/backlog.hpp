#pragma once

#include "base/workers.hpp"

namespace embodiedhead {

/// Runs work in order on a thread of its own, making the caller wait when too much has piled up.
/// The work's exceptions come out of later calls.
class Backlog {
 public:
  explicit Backlog(std::size_t most) : most_(most) {}

  template <typename Work>
  void add(Work work) {
    while (!waiting_.empty() && (waiting_.size() >= most_ || oldest_is_done())) settle_oldest();
    waiting_.push_back(worker_.submit(std::move(work)));
  }

  void wait() {
    while (!waiting_.empty()) settle_oldest();
  }

 private:
  [[nodiscard]] bool oldest_is_done() const {
    return waiting_.front().wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  void settle_oldest() {
    auto oldest = std::move(waiting_.front());
    waiting_.pop_front();
    oldest.get();
  }

  std::size_t most_;
  std::deque<std::future<void>> waiting_;
  Workers worker_{1};
};

}  // namespace embodiedhead
