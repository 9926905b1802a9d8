#include "fit/vision_net.hpp"

#include <opencv2/imgproc.hpp>

#include <cmath>

#include "api/resources.hpp"

namespace embodiedhead::fit {

cv::Matx23f Crop::to_picture(int size) const {
  const float scale = side / static_cast<float>(size);
  const cv::Point2f down = scale * cv::Point2f(-std::sin(angle), std::cos(angle));
  const cv::Point2f right = (mirrored ? -1 : 1) * cv::Point2f(down.y, -down.x);
  const cv::Point2f origin = centre - (right + down) * (static_cast<float>(size - 1) / 2);
  return {right.x, down.x, origin.x, right.y, down.y, origin.y};
}

Crop Crop::around(const cv::Mat& picture) {
  return {.centre = cv::Point2f(cv::Point(picture.cols - 1, picture.rows - 1)) / 2,
          .side = static_cast<float>(std::max(picture.cols, picture.rows))};
}

cv::Mat Crop::cut(const cv::Mat& picture, int size, int interpolation) const {
  // Cut at a whole multiple of the size and average down, since a warp alone would alias.
  const int large =
      size * std::clamp(static_cast<int>(side / static_cast<float>(size) + 0.7F), 1, 8);
  cv::Mat result;
  cv::warpAffine(picture, result, to_picture(large), {large, large},
                 interpolation | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
  cv::resize(result, result, {size, size}, 0, 0, cv::INTER_AREA);
  return result;
}

VisionNet::VisionNet(const std::string& file, int size, float black,
                     std::vector<std::string> outputs)
    : net_(cv::dnn::readNetFromTFLite(find_resource("tracker/" + file).string(),
                                      cv::dnn::ENGINE_CLASSIC)),
      size_(size),
      black_(black),
      outputs_(std::move(outputs)) {}

std::vector<cv::Mat> VisionNet::run(const cv::Mat3b& rgb, const Crop& crop) {
  cv::Mat input = crop.cut(rgb, size_, cv::INTER_LINEAR);
  input.convertTo(input, CV_32F, (1 - black_) / 255, black_);
  net_.setInput(cv::dnn::blobFromImage(input));
  std::vector<cv::Mat> results;
  net_.forward(results, outputs_);
  return results;
}

}  // namespace embodiedhead::fit
