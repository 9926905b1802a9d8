#include "api/resampler.hpp"

#include <soxr.h>

#include <mutex>

#include "base/fail.hpp"

namespace embodiedhead {
namespace {

constexpr double kBlockSeconds = 0.005;

}  // namespace

void Resampler::Delete::operator()(soxr* state) const { soxr_delete(state); }

Resampler::Resampler(double from_rate, double to_rate)
    : block_(static_cast<std::size_t>(from_rate * kBlockSeconds) + 1),
      room_(static_cast<std::size_t>(to_rate * 8 * kBlockSeconds)) {
  if (from_rate == to_rate) return;
  // A short filter and small transforms hold back about 20 ms; the defaults hold up to 100.
  auto quality = soxr_quality_spec(SOXR_MQ, 0);
  quality.passband_end = 0.85;
  auto runtime = soxr_runtime_spec(1);
  runtime.log2_min_dft_size = 8;
  soxr_error_t error = nullptr;
  static std::mutex creating;  // soxr_create sets globals without a lock.
  const std::scoped_lock lock(creating);
  state_.reset(soxr_create(from_rate, to_rate, 1, &error, nullptr, &quality, &runtime));
  require(error == nullptr, "cannot resample from {} Hz: {}", from_rate, soxr_strerror(error));
}

std::size_t Resampler::process(std::span<const float> samples, std::vector<float>& output) {
  const std::size_t start = output.size();
  output.resize(start + room_);
  std::size_t made = 0;
  // With no count of used input asked for, soxr takes all of it. Null input means the end.
  const auto* error = soxr_process(state_.get(), samples.data(), samples.size(), nullptr,
                                   &output[start], room_, &made);
  require(error == nullptr, "cannot resample: {}", soxr_strerror(error));
  output.resize(start + made);
  return made;
}

void Resampler::push(std::span<const float> samples, std::vector<float>& output) {
  if (!state_) {
    output.insert(output.end(), samples.begin(), samples.end());
    return;
  }
  waiting_.insert(waiting_.end(), samples.begin(), samples.end());
  std::span<const float> rest = waiting_;
  for (; rest.size() >= block_; rest = rest.subspan(block_)) process(rest.first(block_), output);
  waiting_.erase(waiting_.begin(), waiting_.end() - std::ssize(rest));
}

void Resampler::finish(std::vector<float>& output) {
  if (!state_) return;
  if (!waiting_.empty()) process(waiting_, output);
  while (process({}, output) > 0) {
  }
}

std::vector<float> resample(std::span<const float> samples, double from_rate, double to_rate) {
  Resampler resampler(from_rate, to_rate);
  std::vector<float> output;
  resampler.push(samples, output);
  resampler.finish(output);
  return output;
}

}  // namespace embodiedhead
