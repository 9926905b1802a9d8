#include "fit/picture_tensors.hpp"

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

#include "fit/filters.hpp"
#include "fit/sheet.hpp"

namespace embodiedhead::fit {

Tensor planes_of(const cv::Mat& picture) {
  const cv::Mat dense = picture.clone();
  return at::from_blob(dense.data, {dense.rows, dense.cols, dense.channels()})
      .permute({2, 0, 1})
      .clone(at::MemoryFormat::Contiguous);
}

head::View view_of(const Canvas& canvas) {
  return {0, kMetresPerUnit * canvas.centre_y, kMetresPerUnit * canvas.side,
          kMetresPerUnit * kCameraDistance};
}

Tensor face_mask(const Landmarks& points, const Canvas& canvas, float margin) {
  std::vector<cv::Point> pixels;
  for (const auto point : points.colwise()) pixels.push_back(canvas.to_pixels(point.head<2>()));
  std::vector<cv::Point> outline;
  cv::convexHull(pixels, outline);
  cv::Mat1b outside(canvas.pixels(), canvas.pixels(), 255);
  cv::fillConvexPoly(outside, outline, 0);
  return planes_of(cv::Mat1f(~shrunk(outside, margin * canvas.pixels_per_unit) / 255))[0];
}

double decibels(const Tensor& drawn, const Tensor& wanted, const Tensor& mask) {
  const Tensor error = (drawn.slice(0, 0, 3).clamp(0, 1) - wanted.slice(0, 0, 3)).square().mean(0);
  return -10 * ((error * mask).sum() / mask.sum()).log10().item<double>();
}

}  // namespace embodiedhead::fit
