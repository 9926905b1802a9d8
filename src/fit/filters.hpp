#pragma once

#include <opencv2/core.hpp>

namespace embodiedhead::fit {

/// Keeps the pixels that are `known`, and fills the others smoothly from them.
cv::Mat3f spread(const cv::Mat3f& colour, const cv::Mat1b& known);

/// `share` of `front` over `back`, pixel by pixel.
cv::Mat3f mix(const cv::Mat3f& front, const cv::Mat3f& back, const cv::Mat1f& share);

cv::Mat blurred(const cv::Mat& image, double sigma);

/// `part` at `place` in a picture of `size`, the rest of which is filled as `border` says.
cv::Mat widened(const cv::Mat& part, const cv::Rect& place, cv::Size size, cv::BorderTypes border);

/// What is more than `pixels` inside `mask`. The picture's own edge does not count as an outside.
cv::Mat1b shrunk(const cv::Mat1b& mask, float pixels);

}  // namespace embodiedhead::fit
