#pragma once

#include <optional>

#include "fit/landmarks.hpp"
#include "fit/vision_net.hpp"

namespace embodiedhead::fit {

/// Finds the largest face in a picture, and follows it through the pictures after.
class Landmarker {
 public:
  /// Without `irises` it is twice as quick, and puts each iris in the middle of its eye.
  /// With `search`, a face too small to see in the whole picture is looked for in its parts.
  explicit Landmarker(bool irises = true, bool search = false);

  /// In pixels: x right, y down, z away from the viewer.
  std::optional<Landmarks> operator()(const cv::Mat3b& rgb);
  /// Looks for the face afresh in the next picture.
  void forget() { face_.reset(); }

 private:
  std::optional<Crop> detect(const cv::Mat3b& rgb, const Crop& within);
  std::optional<Landmarks> find(const cv::Mat3b& rgb);
  std::optional<Landmarks> follow(const cv::Mat3b& rgb, Crop crop);
  void refine_lips(const cv::Mat3b& rgb, Crop crop, Landmarks& points);
  void refine_eye(const cv::Mat3b& rgb, int side, Landmarks& points);

  VisionNet detector_;
  VisionNet mesh_;
  VisionNet iris_;
  bool irises_;
  bool search_;
  std::optional<Crop> face_;
};

}  // namespace embodiedhead::fit
