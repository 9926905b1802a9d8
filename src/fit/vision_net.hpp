#pragma once

#include <opencv2/dnn.hpp>

#include <string>
#include <vector>

namespace embodiedhead::fit {

/// A square part of a picture, turned by `angle` and mirrored if asked.
struct Crop {
  cv::Point2f centre;
  float side = 0;
  float angle = 0;
  bool mirrored = false;

  /// The square that holds a whole picture.
  static Crop around(const cv::Mat& picture);
  /// The crop's pixels, `size` to a side. The picture's edge carries on beyond it.
  [[nodiscard]] cv::Mat cut(const cv::Mat& picture, int size, int interpolation) const;
  /// From the pixels of the crop, resized to `size`, to the picture's.
  [[nodiscard]] cv::Matx23f to_picture(int size) const;
};

/// One of MediaPipe's networks, run by OpenCV.
class VisionNet {
 public:
  /// The network takes `size` by `size` RGB values from `black` to 1.
  VisionNet(const std::string& file, int size, float black, std::vector<std::string> outputs);

  std::vector<cv::Mat> run(const cv::Mat3b& rgb, const Crop& crop);
  [[nodiscard]] int size() const { return size_; }

 private:
  cv::dnn::Net net_;
  int size_;
  float black_;
  std::vector<std::string> outputs_;
};

}  // namespace embodiedhead::fit
