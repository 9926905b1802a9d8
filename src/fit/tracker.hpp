#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fit/face.hpp"
#include "head/arkit.hpp"

namespace embodiedhead::fit {

/// The landmarks of each frame of a video, in pixels; none where no face was found.
using Footage = std::vector<std::optional<Landmarks>>;

/// The median shape of the third of the frames whose lips are closest, with the lips then shut.
Face resting_face(std::span<const Footage> videos);

/// [3 * points, weights]: how each ARKit weight moves each landmark.
Eigen::MatrixXf landmark_shapes(const Face& rest);

/// Fits the rig to one person's landmarks.
class Tracker {
 public:
  /// Learns the person's resting face from all their footage, in which a face must appear.
  explicit Tracker(std::span<const Footage> videos);

  /// A pose for every frame. Where the face is missing, poses run from the last seen to the next.
  [[nodiscard]] std::vector<head::arkit::Pose> track(const Footage& video) const;

 private:
  [[nodiscard]] head::arkit::Pose fit(const Landmarks& pixels) const;

  Face rest_;
  Eigen::MatrixXf projection_;  ///< [weights, 3 * points]: weighted shapes, transposed.
  Eigen::MatrixXf normal_;      ///< [weights, weights]: the least-squares system, with its prior.
};

}  // namespace embodiedhead::fit
