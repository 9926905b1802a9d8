#include "fit/matte.hpp"

#include <opencv2/imgproc.hpp>

#include "base/curves.hpp"
#include "fit/vision_net.hpp"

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

cv::Mat1f find_person(const cv::Mat3b& rgb) {
  VisionNet segmenter("selfie_segmentation.tflite", 256, 0, {"activation_10"});
  const cv::Mat output = segmenter.run(rgb, Crop::around(rgb)).front();
  cv::Mat1f rough;
  cv::resize(output.reshape(1, segmenter.size()), rough, rgb.size());

  // The network's edge is a few pixels off. Near it, each pixel is placed between the colours of
  // the nearest sure person and the nearest sure background.
  const int margin = rgb.cols / 80;
  const cv::Mat disc =
      cv::getStructuringElement(cv::MORPH_ELLIPSE, {2 * margin + 1, 2 * margin + 1});
  cv::Mat1b person;
  cv::Mat1b setting;
  cv::erode(rough > 0.5, person, disc);
  cv::erode(rough < 0.5, setting, disc);
  cv::Mat3f colour;
  rgb.convertTo(colour, CV_32F, 1.0 / 255);
  const cv::Mat3f front = spread(colour, person);
  const cv::Mat3f back = spread(colour, setting);
  cv::Mat1f matte(rgb.size());
  matte.forEach([&](float& alpha, const int* at) {
    const cv::Vec3f contrast = front(at) - back(at);
    constexpr float kTrustInNetwork = 0.02F;  // It decides where the two colours are alike.
    const float estimate = ((colour(at) - back(at)).dot(contrast) + kTrustInNetwork * rough(at)) /
                           (contrast.dot(contrast) + kTrustInNetwork);
    alpha = ramp(estimate, 0.3, 0.85);
  });
  matte.setTo(1, person);
  matte.setTo(0, setting);
  return blurred(matte, rgb.cols / 800.0);
}

}  // namespace embodiedhead::fit
