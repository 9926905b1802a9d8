#pragma once

#include <opencv2/core.hpp>

namespace embodiedhead::fit {

/// How much of each pixel of a square picture is the person, from 0 to 1.
cv::Mat1f find_person(const cv::Mat3b& rgb);

/// Keeps the pixels that are `known`, and fills the others smoothly from them.
cv::Mat3f spread(const cv::Mat3f& colour, const cv::Mat1b& known);

/// `share` of `front` over `back`, pixel by pixel.
cv::Mat3f mix(const cv::Mat3f& front, const cv::Mat3f& back, const cv::Mat1f& share);

cv::Mat blurred(const cv::Mat& image, double sigma);

}  // namespace embodiedhead::fit
