#include "fit/beyond_photo.hpp"

#include <opencv2/geometry.hpp>
#include <opencv2/imgproc.hpp>

#include <cmath>
#include <numbers>

#include "base/curves.hpp"
#include "fit/filters.hpp"

namespace embodiedhead::fit {
namespace {

constexpr float kShoulder = 2.7F;  // From the neck to the outside of the arm.

/// The stretches of a row or a column that the person fills, each from its first to its last.
std::vector<cv::Range> runs_along(const cv::Mat1f& line, float shortest) {
  std::vector<cv::Range> runs;
  const auto length = static_cast<int>(line.total());
  for (int i = 0, first = 0; i <= length; ++i) {
    if (i < length && line(i) > 0.5F) continue;
    if (static_cast<float>(i - first) > shortest) runs.emplace_back(first, i - 1);
    first = i + 1;
  }
  return runs;
}

void fill(cv::Mat1b& mask, const std::vector<cv::Point2f>& outline) {
  constexpr int kShift = 4;
  std::vector<cv::Point> fixed(outline.size());
  std::ranges::transform(outline, fixed.begin(),
                         [](cv::Point2f p) -> cv::Point { return p * (1 << kShift); });
  cv::fillPoly(mask, fixed, 255, cv::LINE_AA, kShift);
}

/// A low dome on the edge from `from` to `to`, on its left as one walks along it.
void add_dome(cv::Mat1b& mask, cv::Point2f from, cv::Point2f to) {
  const cv::Point2f along = to - from;
  const cv::Point2f out(along.y, -along.x);
  std::vector<cv::Point2f> outline{from - 0.05F * out};
  for (int i = 0; i <= 20; ++i) {
    const float t = static_cast<float>(i) / 20;
    outline.push_back(from + t * along + 0.6F * t * (1 - t) * out);
  }
  outline.push_back(to - 0.05F * out);
  fill(mask, outline);
}

/// From where the photo cuts the body's outline, out to the arm and down to the canvas's foot.
void add_shoulder(cv::Mat1b& mask, cv::Point2f cut, cv::Point2f neck, float unit) {
  const float side = cut.x > neck.x ? 1 : -1;
  // Far below the neck, it is already the arm that was cut.
  const float room = std::max(0.0F, 1.2F * unit - 0.5F * (cut.y - neck.y - unit));
  const float out =
      std::clamp(kShoulder * unit - std::abs(cut.x - neck.x), 0.25F * unit, 0.25F * unit + room);
  const float down = 0.9F * unit + 0.3F * out;
  std::vector<cv::Point2f> outline;
  for (int i = 0; i <= 24; ++i) {
    const float angle = std::numbers::pi_v<float> / 2 * static_cast<float>(i) / 24;
    const float reach = std::pow(std::sin(angle), 0.8F);
    outline.push_back(cut + cv::Point2f(side * out * reach,
                                        0.3F * out * reach + 0.7F * down * (1 - std::cos(angle))));
  }
  const auto foot = static_cast<float>(mask.rows) + 2 * unit;
  outline.insert(
      outline.end(),
      {{outline.back().x + 0.08F * side * (foot - cut.y), foot}, {neck.x, foot}, {neck.x, cut.y}});
  fill(mask, outline);
}

cv::Mat1f outline_beyond(const cv::Mat1f& matte, const cv::Rect& seen, cv::Point2f neck,
                         float unit) {
  cv::Mat1b mask = cv::Mat1b::zeros(matte.size());
  const cv::Mat1f inside = matte(seen);
  const auto place = [&](int x, int y) -> cv::Point2f { return seen.tl() + cv::Point(x, y); };
  for (const cv::Range run : runs_along(inside.row(0), 0.1F * unit))
    add_dome(mask, place(run.start, 0), place(run.end, 0));
  const int last = seen.height - 1;
  const auto foot = runs_along(inside.row(last), 0.2F * unit);
  for (const int x : {0, seen.width - 1}) {
    bool has_shoulder = false;
    for (const cv::Range run : runs_along(inside.col(x), 0.1F * unit)) {
      if (place(x, run.start).y > neck.y && !has_shoulder) {
        add_shoulder(mask, place(x, run.start), neck, unit);
        has_shoulder = true;
      } else {
        add_dome(mask, place(x, x == 0 ? run.end : run.start),
                 place(x, x == 0 ? run.start : run.end));
      }
    }
    if (!has_shoulder && !foot.empty()) {
      add_shoulder(mask, place(x == 0 ? foot.front().start : foot.back().end, last), neck, unit);
    }
  }
  cv::Mat1f outline;
  mask.convertTo(outline, CV_32F, 1.0 / 255);
  return blurred(outline, 0.006 * unit);
}

/// The grain of the cloth along each edge, as a gain, mirrored to and fro beyond it.
cv::Mat3f grain_beyond(const cv::Mat3f& colour, const cv::Rect& seen, float unit) {
  const cv::Mat3f even = blurred(colour, 0.04 * unit);
  const cv::Mat3f grain = (colour - even) / (even + cv::Scalar::all(0.05));
  const int depth = std::min({cvRound(0.4F * unit), seen.width, seen.height});
  const auto fold = [&](int at, int first, int end) {
    if (at < first) return first + cv::borderInterpolate(at - first, depth, cv::BORDER_REFLECT);
    return at < end
               ? at
               : end - depth + cv::borderInterpolate(at - end + depth, depth, cv::BORDER_REFLECT);
  };
  cv::Mat3f mirrored(colour.size());
  mirrored.forEach([&](cv::Vec3f& value, const int* at) {
    value = grain(fold(at[0], seen.y, seen.br().y), fold(at[1], seen.x, seen.br().x));
    value = cv::Vec3f::all(1) +
            value / (1 + 2 * cv::norm(value));  // Strong edges would show as a pattern.
  });
  return mirrored;
}

}  // namespace

void complete_person(cv::Mat3f& colour, cv::Mat1f& matte, const cv::Rect& seen, cv::Point2f neck,
                     float unit) {
  cv::Mat1b outside(matte.size(), 255);
  outside(seen) = 0;
  outline_beyond(matte, seen, neck, unit).copyTo(matte, outside);
  const cv::Mat3f smooth = spread(colour, (matte > 0.9) & ~outside);
  // Each colour runs straight on from the edge, and blurs as it goes.
  const cv::Mat3f straight = widened(smooth(seen), seen, matte.size(), cv::BORDER_REPLICATE);
  cv::Mat1f nearness;
  cv::distanceTransform(outside, nearness, cv::DIST_L2, cv::DIST_MASK_3);
  nearness.forEach(
      [&](float& value, const int*) { value = ramp(value, 0.4F * unit, -0.1F * unit); });
  cv::Mat3f soft;
  cv::stackBlur(straight, soft, cv::Size(1, 1) + cv::Size(2, 2) * cvRound(0.3F * unit));
  cv::Mat3f(
      mix(blurred(straight, 0.03 * unit), soft, nearness).mul(grain_beyond(colour, seen, unit)))
      .copyTo(colour, outside);
}

}  // namespace embodiedhead::fit
