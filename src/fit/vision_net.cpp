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

VisionNet::VisionNet(const std::string& file, int size, float black,
                     std::vector<std::string> outputs)
    : net_(cv::dnn::readNetFromTFLite(find_resource("tracker/" + file).string(),
                                      cv::dnn::ENGINE_CLASSIC)),
      size_(size),
      black_(black),
      outputs_(std::move(outputs)) {}

std::vector<cv::Mat> VisionNet::run(const cv::Mat3b& rgb, const Crop& crop) {
  // Cut at a whole multiple of the size and average down, since a warp alone would alias.
  const int large = size_ * std::clamp(static_cast<int>(crop.side) / size_, 1, 8);
  cv::Mat input;
  cv::warpAffine(rgb, input, crop.to_picture(large), {large, large},
                 cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
  cv::resize(input, input, {size_, size_}, 0, 0, cv::INTER_AREA);
  input.convertTo(input, CV_32F, (1 - black_) / 255, black_);
  net_.setInput(cv::dnn::blobFromImage(input));
  std::vector<cv::Mat> results;
  net_.forward(results, outputs_);
  return results;
}

}  // namespace embodiedhead::fit
