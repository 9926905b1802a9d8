#include "data/track.hpp"

#include <algorithm>
#include <cmath>

#include "base/curves.hpp"
#include "data/motion_file.hpp"

namespace embodiedhead::data {

Track read_track(const std::filesystem::path& path, const head::Layout& layout) {
  return to_track(read_motion(path).in(layout));
}

Track to_track(const Tensor& frames) {
  const Tensor dense = frames.to(at::kFloat).contiguous();
  return Track::Map(elements(dense).data(), dense.size(1), dense.size(0));
}

Tensor frames_of(const Track& track) {
  return to_tensor(std::span(track.data(), track.size())).view({track.cols(), track.rows()});
}

Eigen::ArrayXf at_frame(const Track& track, double frame) {
  frame = std::clamp(frame, 0.0, static_cast<double>(track.cols() - 1));
  const auto before = static_cast<Eigen::Index>(frame);
  const auto t = static_cast<float>(frame - std::floor(frame));
  return (1 - t) * track.col(before) + t * track.col(std::min(before + 1, track.cols() - 1));
}

Track smoothed(const Track& track, float sigma) {
  const auto reach = static_cast<Eigen::Index>(std::ceil(3 * sigma));
  Track result = Track::Zero(track.rows(), track.cols());
  for (Eigen::Index frame = 0; frame < track.cols(); ++frame) {
    float total = 0;
    const auto last = std::min(frame + reach, track.cols() - 1);
    for (auto other = std::max<Eigen::Index>(frame - reach, 0); other <= last; ++other) {
      const float weight = std::exp(-square(static_cast<float>(other - frame) / sigma) / 2);
      result.col(frame) += weight * track.col(other);
      total += weight;
    }
    result.col(frame) /= total;
  }
  return result;
}

}  // namespace embodiedhead::data
