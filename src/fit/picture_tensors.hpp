#pragma once

#include <opencv2/core.hpp>

#include "fit/portrait.hpp"
#include "head/avatar.hpp"

/// Between a canvas's pictures and the planes that the rasteriser draws.
namespace embodiedhead::fit {

/// [channels, rows, columns], from a picture of floats.
Tensor planes_of(const cv::Mat& picture);
/// The view that draws exactly this canvas.
head::View view_of(const Canvas& canvas);
/// [rows, columns]: 1 within `margin` of the landmarks, which are in face space, and otherwise 0.
Tensor face_mask(const Landmarks& points, const Canvas& canvas, float margin = 0);
/// The peak signal-to-noise ratio of the first three planes, where `mask` is 1.
double decibels(const Tensor& drawn, const Tensor& wanted, const Tensor& mask);

}  // namespace embodiedhead::fit
