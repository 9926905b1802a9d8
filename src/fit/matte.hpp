#pragma once

#include <opencv2/core.hpp>

#include "fit/vision_net.hpp"

namespace embodiedhead::fit {

/// How much of each pixel is the person, from 0 to 1. `head` is a square about their head, whose
/// middle is on the face, and `unit` the pixels between their outer eye corners.
cv::Mat1f find_person(const cv::Mat3b& rgb, const Crop& head, float unit);

/// The person's own colours: those of the setting are taken out of their outline, and theirs carry
/// on beyond it. `setting` is what lies behind them.
cv::Mat3f foreground(const cv::Mat3f& colour, const cv::Mat1f& matte, const cv::Mat3f& setting);

}  // namespace embodiedhead::fit
