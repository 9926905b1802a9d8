#pragma once

#include <memory>
#include <span>
#include <vector>

struct soxr;

namespace embodiedhead {

/// Changes the rate of a mono stream, in step with the original and with little delay. The output
/// depends on the samples pushed, never on how they were split.
class Resampler {
 public:
  Resampler(double from_rate, double to_rate);

  /// Appends to `output` whatever can be worked out so far.
  void push(std::span<const float> samples, std::vector<float>& output);
  /// Appends the rest. Nothing may be pushed afterwards.
  void finish(std::vector<float>& output);

 private:
  struct Delete {
    void operator()(soxr* state) const;
  };

  std::size_t process(std::span<const float> samples, std::vector<float>& output);

  std::unique_ptr<soxr, Delete> state_;  ///< Null when the rates are equal.
  std::size_t block_;
  std::size_t room_;
  std::vector<float> waiting_;
};

std::vector<float> resample(std::span<const float> samples, double from_rate, double to_rate);

}  // namespace embodiedhead
