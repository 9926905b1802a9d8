#include "base/workers.hpp"

#include <algorithm>
#include <utility>

#ifdef __linux__
#include <sched.h>
#endif

namespace embodiedhead {

Workers::Workers(int threads) {
  for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { work(); });
}

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (auto& thread : threads_) thread.join();
}

void Workers::run(Loop& loop) {
  if (loop.count == 0) return;
  std::unique_lock lock(mutex_);
  loops_.push_back(&loop);
  wake_.notify_all();
  while (loop.started < loop.count) step(loop, lock);
  loop_finished_.wait(lock, [&] { return loop.finished == loop.count; });
}

void Workers::step(Loop& loop, std::unique_lock<std::mutex>& lock) {
  const int index = loop.started++;
  if (loop.started == loop.count) std::erase(loops_, &loop);
  lock.unlock();
  loop.body(index);
  lock.lock();
  if (++loop.finished == loop.count) loop_finished_.notify_all();
}

void Workers::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [this] { return stopping_ || !tasks_.empty() || !loops_.empty(); });
    if (stopping_) return;
    // Tasks come first: a loop's caller can finish it alone.
    if (tasks_.empty()) {
      step(*loops_.front(), lock);
      continue;
    }
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
}

int available_cores() {
#ifdef __linux__
  // Unlike hardware_concurrency, this honours taskset and a container's CPU set.
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace embodiedhead
