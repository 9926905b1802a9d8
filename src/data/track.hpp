#pragma once

#include <Eigen/Core>

#include <filesystem>

#include "head/layout.hpp"
#include "nn/tensor.hpp"

namespace embodiedhead::data {

/// Values over time, a frame to a column, so that its memory runs frame after frame.
using Track = Eigen::ArrayXXf;

Track read_track(const std::filesystem::path& path, const head::Layout& layout);

/// From and to [frames, values].
Track to_track(const Tensor& frames);
Tensor frames_of(const Track& track);

/// The track at a fractional frame. It holds still beyond its ends.
Eigen::ArrayXf at_frame(const Track& track, double frame);

/// Blurred over time with a Gaussian of `sigma` frames.
Track smoothed(const Track& track, float sigma);

}  // namespace embodiedhead::data
