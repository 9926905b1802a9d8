#pragma once

#include <embodiedhead/progress.hpp>

#include "fit/bust.hpp"

namespace embodiedhead::fit {

inline constexpr Canvas kHeadCanvas{2.75, kCameraY, kBustCanvas.pixels_per_unit};

/// One frame of a video, cropped to where the bust's head is drawn at the frame's tracked pose.
struct Sighting {
  head::arkit::Pose pose;
  cv::Mat3b picture;  ///< Of `kHeadCanvas`.
  Landmarks points;   ///< On that canvas, in face space.

  [[nodiscard]] Tensor planes() const;
};

/// A video of one person, made ready to fit to.
struct Sitting {
  Bust bust;  ///< From its calmest frame.
  std::vector<Sighting> sightings;
  std::vector<Sighting> held_back;  ///< From the video's end.
};

/// Reads up to a minute. `held_back` is a share of it.
Sitting watch(const std::filesystem::path& video, float held_back,
              const ProgressCallback& progress);

}  // namespace embodiedhead::fit
