#include "fit/filters.hpp"

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

namespace embodiedhead::fit {
namespace {

cv::Mat3f in_three(const cv::Mat1f& plane) {
  cv::Mat3f planes;
  cv::cvtColor(plane, planes, cv::COLOR_GRAY2RGB);
  return planes;
}

/// Fills what `weight` lacks from ever coarser copies. `weighted` is colour times weight.
cv::Mat3f fill_from_coarser(const cv::Mat3f& weighted, const cv::Mat1f& weight) {
  cv::Mat3f own;
  cv::divide(weighted, in_three(cv::max(weight, 1e-6)), own);
  if (weight.total() == 1) return own;
  cv::Mat3f coarse;
  cv::Mat1f coarse_weight;
  cv::pyrDown(weighted, coarse);
  cv::pyrDown(weight, coarse_weight);
  cv::pyrUp(fill_from_coarser(coarse, coarse_weight), coarse, weight.size());
  return mix(own, coarse, cv::min(4 * weight, 1));
}

}  // namespace

cv::Mat blurred(const cv::Mat& image, double sigma) {
  cv::Mat result;
  cv::GaussianBlur(image, result, {}, sigma);
  return result;
}

cv::Mat3f mix(const cv::Mat3f& front, const cv::Mat3f& back, const cv::Mat1f& share) {
  return back + (front - back).mul(in_three(share));
}

cv::Mat3f spread(const cv::Mat3f& colour, const cv::Mat1b& known) {
  cv::Mat1f weight;
  known.convertTo(weight, CV_32F, 1.0 / 255);
  return fill_from_coarser(colour.mul(in_three(weight)), weight);
}

cv::Mat widened(const cv::Mat& part, const cv::Rect& place, cv::Size size, cv::BorderTypes border) {
  cv::Mat whole;
  cv::copyMakeBorder(part, whole, place.y, size.height - place.br().y, place.x,
                     size.width - place.br().x, border | cv::BORDER_ISOLATED);
  return whole;
}

cv::Mat1b shrunk(const cv::Mat1b& mask, float pixels) {
  cv::Mat1f distance;
  cv::distanceTransform(mask, distance, cv::DIST_L2, cv::DIST_MASK_5);
  return distance > pixels;
}

}  // namespace embodiedhead::fit
