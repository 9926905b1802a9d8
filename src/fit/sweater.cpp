#include "fit/sweater.hpp"

#include <opencv2/imgproc.hpp>

#include <cmath>

#include "base/curves.hpp"
#include "fit/filters.hpp"

namespace embodiedhead::fit {

void paint_sweater(Portrait& portrait) {
  const float unit = portrait.canvas.pixels_per_unit;
  const cv::Mat3f smooth = blurred(portrait.colour, 0.035 * unit);
  cv::Mat1f grey;
  cv::cvtColor(portrait.colour, grey, cv::COLOR_RGB2GRAY);
  const cv::Mat1f folds = blurred(grey, 0.05 * unit) - blurred(grey, 0.16 * unit);
  const cv::Mat1f bulk = blurred(portrait.matte, 0.22 * unit);
  cv::Mat1f yarn(grey.size());
  cv::RNG(1).fill(yarn, cv::RNG::NORMAL, 0, 1);
  yarn = blurred(yarn, 0.005 * unit);

  const Vector2f centre(0, portrait.face.points(1, mark::kChin) + 0.36F);
  const Vector2f neckline(0.6, 0.72);
  constexpr float kCollar = 0.13F;
  const cv::Vec3f navy(0.15, 0.19, 0.28);
  portrait.colour.forEach([&](cv::Vec3f& colour, const int* at) {
    const Vector2f point = portrait.canvas.to_face(cv::Point(at[1], at[0]));
    const Vector2f around = (point - centre).cwiseQuotient(neckline);
    if (around.y() > 0) return;
    const float outside = (around.norm() - 1) * neckline.mean();
    const float beyond = portrait.face.beyond_outline(point);

    const float neck = ramp(beyond, 0.03, 0.15) * ramp(around.y(), 0, -0.15);
    colour += (smooth(at) * (1 + 0.04F * yarn(at)) - colour) * neck;
    colour *= 1 - 0.35F * neck * ramp(outside, -0.07, 0.01);

    const float on_collar = ramp(outside, kCollar + 0.008F, kCollar - 0.008F);
    const float ribs = 0.07F * std::sin(110 * std::atan2(around.x(), -around.y()));
    const float roll = 0.3F * ramp(std::abs(outside - 0.05F), 0.08, 0) - 0.12F;
    const float stitch = 0.3F * ramp(std::abs(outside - kCollar - 0.006F), 0.022, 0);
    const float lit = 0.85F + 0.55F * ramp(bulk(at), 1, 0.55) * ramp(outside, 0.05, 0.5) +
                      4 * folds(at) * ramp(outside, 0.2, 0.6) * ramp(bulk(at), 0.6, 0.9);
    const cv::Vec3f cloth = navy * (lit + on_collar * (ribs + roll) - stitch + 0.22F * yarn(at));
    colour += (cloth - colour) * ramp(outside, -0.005, 0.005) * ramp(beyond, 0, 0.02) *
              ramp(around.y(), 0, -0.02);
  });
}

}  // namespace embodiedhead::fit
