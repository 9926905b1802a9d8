#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace embodiedhead {

/// Threads that sleep until given work. Work still queued at destruction is dropped.
class Workers {
 public:
  explicit Workers(int threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] int size() const { return static_cast<int>(threads_.size()); }

  /// Runs `work` on a worker. Its result or exception arrives through the future.
  template <typename Work>
  auto submit(Work work) {
    auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
    auto result = task->get_future();
    {
      const std::scoped_lock lock(mutex_);
      tasks_.emplace_back([task] { (*task)(); });
    }
    wake_.notify_one();
    return result;
  }

  /// Calls `body(i)` for each i below `count`, on this thread and on any worker that is free.
  /// It allocates nothing. `body` must not throw.
  template <typename Body>
  void for_each(int count, const Body& body) {
    Loop loop{.body = std::cref(body), .count = count};
    run(loop);
  }

 private:
  struct Loop {
    std::function<void(int)> body;
    int count = 0;
    int started = 0;
    int finished = 0;
  };

  void run(Loop& loop);
  void step(Loop& loop, std::unique_lock<std::mutex>& lock);
  void work();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable loop_finished_;
  std::deque<std::function<void()>> tasks_;
  std::vector<Loop*> loops_;  ///< Those with steps not yet started.
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

/// Makes `count` results on `threads` threads, only a few ahead, and uses them here in order.
template <typename Make, typename Use>
void in_order(std::size_t count, int threads, const Make& make, const Use& use) {
  Workers workers(threads);
  std::deque<std::future<decltype(make(count))>> running;
  for (std::size_t done = 0, next = 0; done < count; ++done) {
    for (; next < count && std::ssize(running) < 2L * threads; ++next) {
      running.push_back(workers.submit([&make, next] { return make(next); }));
    }
    use(done, running.front().get());
    running.pop_front();
  }
}

/// The cores that this process may use.
int available_cores();

}  // namespace embodiedhead
