#include "stream/window_queue.hpp"

#include "base/clock.hpp"
#include "base/random.hpp"
#include "base/unfinished.hpp"

namespace embodiedhead::stream {
namespace {

/// More would hold up a window that is waited for, and take gigabytes in the encoder.
constexpr std::int64_t kMostFramesInABatch = 400;

}  // namespace

WindowQueue::WindowQueue(const Animator& animator, Workers* workers)
    : WindowQueue(
          animator, workers,
          workers == nullptr ? std::make_unique<nn::Lane>(animator.stages().device) : nullptr) {}

WindowQueue::WindowQueue(const Animator& animator, Workers* workers, std::unique_ptr<nn::Lane> lane)
    : animator_(&animator),
      batcher_([this](std::size_t, auto requests) { return run(requests); },
               {lane ? &lane->thread() : workers}, /*callers_help=*/!lane),
      lane_(lane.get()),
      owner_(std::move(lane)) {}

std::int64_t WindowQueue::most_in_a_batch(std::int64_t frames) const {
  return lane_ != nullptr ? nn::batch_within(kMostFramesInABatch / frames) : 1;
}

void WindowQueue::prepare(std::int64_t frames, const Sampling& sampling) {
  const std::scoped_lock lock(mutex_);
  if (prepared_.contains({frames, sampling.kind()})) return;
  Request request = animator_->at_rest(Scheduler(animator_->stages().margins).pause(frames));
  request.sampling = sampling;
  if (lane_ != nullptr) {
    for (const std::int64_t batch : nn::kBatchSizes) {
      if (batch > most_in_a_batch(frames)) break;
      lane_->thread().submit([&] { run(std::vector<const Request*>(batch, &request)); }).get();
    }
  } else {
    (void)animator_->animate(request);
    // The encoder takes a short cut through silence, so sound needs other kernels.
    request.window.samples = Random{0}.normals(request.window.samples.size());
    (void)animator_->features(request.window);
  }
  prepared_.emplace(frames, sampling.kind());
}

WindowQueue::Ticket WindowQueue::add(Request request, std::int64_t frames_early) {
  const auto frames = std::ssize(request.window.labels);
  const std::uint64_t kind = request.sampling.kind() * (kLongestWindow + 1) + frames;
  auto ticket = batcher_.add(std::move(request),
                             {kind, static_cast<std::size_t>(most_in_a_batch(frames)),
                              std::chrono::steady_clock::now() + frames_early * kFrameTime});
  // The thread that calls `exit` destroys this before any static.
  thread_local Unfinished asked_here;
  if ((lane_ != nullptr || frames_early > 0) && batcher_.wake()) asked_here.add(ticket->over());
  return ticket;
}

std::vector<WindowQueue::Codes> WindowQueue::run(std::span<const Request* const> requests) {
  if (lane_ == nullptr) return {animator_->animate(*requests.front())};

  const Tensor packed = animator_->pack(requests);
  const std::int64_t batch = nn::batch_holding(packed.size(0));
  const std::int64_t frames = std::ssize(requests.front()->window.labels);
  const Sampling sampling = requests.front()->sampling;
  const auto work = [this, frames, sampling](const Tensor& input) {
    return std::vector{animator_->sample(input, frames, sampling)};
  };
  const bool steady = animator_->stages().encoder->steady() && animator_->stages().model->steady();
  const Tensor sampled = nn::within_memory("the networks", [&] {
    const auto [place, added] = recordings_.try_emplace(
        {batch, frames, sampling.kind()}, *lane_, std::array{batch, packed.size(1)}, work, steady);
    return lane_->fetch(place->second(packed)).front();
  });
  std::vector<Codes> codes;
  for (std::int64_t i = 0; i < packed.size(0); ++i) {
    const auto values = elements(sampled[i]);
    codes.emplace_back(values.begin(), values.end());
  }
  return codes;
}

}  // namespace embodiedhead::stream
