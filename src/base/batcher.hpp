#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "base/workers.hpp"

namespace embodiedhead {

/// Gathers requests of one kind into batches, earliest deadline first. It never holds a request
/// back for company: batches grow only from what piles up while the servers are busy.
template <typename Request, typename Result>
class Batcher {
 public:
  using Clock = std::chrono::steady_clock;
  using Requests = std::span<const Request* const>;
  /// Gives a result for each request. `server` is an index into the constructor's `servers`.
  using Run = std::function<std::vector<Result>(std::size_t server, Requests requests)>;

  struct Terms {
    std::uint64_t kind = 0;
    std::size_t most = 1;  ///< In a batch of this kind.
    Clock::time_point deadline;
  };

  class Job {
   public:
    Job(Request request, Terms terms) : request_(std::move(request)), terms_(terms) {}

    /// Ready once the request has run or been dropped.
    [[nodiscard]] const std::shared_future<void>& over() const { return over_; }

   private:
    friend class Batcher;
    Request request_;
    Terms terms_;
    bool started_ = false;
    std::optional<Result> result_;
    std::exception_ptr error_;
    std::promise<void> finished_;
    std::shared_future<void> over_ = finished_.get_future();
  };
  /// A request whose ticket is dropped before it starts is never run.
  using Ticket = std::shared_ptr<Job>;

  /// The servers must stop before this goes. With `callers_help`, a thread that waits for a
  /// request that has not started runs it, as server 0.
  Batcher(Run run, std::vector<Workers*> servers, bool callers_help)
      : run_(std::move(run)),
        servers_(std::move(servers)),
        called_(servers_.size()),
        callers_help_(callers_help) {}

  /// Servers may sleep until `wake`, so that several requests can be added first.
  Ticket add(Request request, Terms terms) {
    auto ticket = std::make_shared<Job>(std::move(request), terms);
    const std::scoped_lock lock(mutex_);
    std::erase_if(waiting_, [](const auto& job) { return job.expired(); });
    waiting_.push_back(ticket);
    return ticket;
  }

  /// Returns whether any server has a thread.
  bool wake() {
    const std::scoped_lock lock(mutex_);
    for (std::size_t server = 0; server < servers_.size(); ++server) call(server);
    return std::ranges::any_of(servers_, &Workers::size);
  }

  /// Makes the request due now, and gives its result or throws its error.
  const Result& wait(const Ticket& ticket) {
    std::unique_lock lock(mutex_);
    if (!ticket->started_) {
      ticket->terms_.deadline = std::min(ticket->terms_.deadline, Clock::now());
      if (callers_help_) finish(0, take(ticket), lock);
    }
    lock.unlock();
    ticket->over_.wait();
    if (!ticket->result_) std::rethrow_exception(ticket->error_);
    return *ticket->result_;
  }

 private:
  void call(std::size_t server) {
    if (servers_[server]->size() == 0 || called_[server]) return;
    called_[server] = true;
    servers_[server]->submit([this, server] {
      std::unique_lock lock(mutex_);
      called_[server] = false;
      const auto batch = take(nullptr);
      if (!waiting_.empty()) call(server);
      if (!batch.empty()) finish(server, batch, lock);
    });
  }

  /// `first`, or else the most urgent request, and then the most urgent others of its kind.
  std::vector<Ticket> take(const Ticket& first) {
    std::vector<Ticket> all;
    for (const auto& job : std::exchange(waiting_, {})) {
      if (auto ticket = job.lock()) all.push_back(std::move(ticket));
    }
    std::ranges::stable_sort(
        all, {}, [&](const Ticket& job) { return std::pair(job != first, job->terms_.deadline); });
    std::vector<Ticket> batch;
    for (const Ticket& job : all) {
      const Terms& leader = all.front()->terms_;
      job->started_ = job->terms_.kind == leader.kind && batch.size() < leader.most;
      if (job->started_) {
        batch.push_back(job);
      } else {
        waiting_.push_back(job);
      }
    }
    return batch;
  }

  void finish(std::size_t server, std::span<const Ticket> batch,
              std::unique_lock<std::mutex>& lock) {
    std::vector<const Request*> requests;
    for (const Ticket& job : batch) requests.push_back(&job->request_);
    std::vector<Result> results;
    std::exception_ptr error;
    lock.unlock();
    try {
      results = run_(server, requests);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (error && batch.size() > 1) {
        finish(server, batch.subspan(i, 1), lock);  // One bad request must not fail the others.
        continue;
      }
      if (!error) batch[i]->result_ = std::move(results[i]);
      batch[i]->error_ = error;
      batch[i]->finished_.set_value();
    }
  }

  Run run_;
  std::vector<Workers*> servers_;
  std::mutex mutex_;
  std::vector<bool> called_;  ///< Whether each server has a visit queued.
  bool callers_help_;
  std::vector<std::weak_ptr<Job>> waiting_;
};

}  // namespace embodiedhead
