#include "fit/matte.hpp"

#include <Eigen/Core>
#include <opencv2/imgproc.hpp>
#include <opencv2/ximgproc/edge_filter.hpp>

#include "base/curves.hpp"
#include "fit/filters.hpp"

namespace embodiedhead::fit {
namespace {

constexpr int kSamples = 48;
using Samples = Eigen::Array<float, kSamples, 3>;

/// The segmenter sees only 256 pixels, so it is shown the whole and then the head, each both ways
/// round.
cv::Mat1f segment(const cv::Mat3b& rgb, const Crop& head) {
  VisionNet segmenter("selfie_segmentation.tflite", 256, 0, {"activation_10"});
  const int size = segmenter.size();
  cv::Mat1f taper = cv::Mat1f::zeros(size, size);
  taper({16, 16, size - 32, size - 32}) = 1;
  cv::Mat1f sum = cv::Mat1f::zeros(rgb.size());
  cv::Mat1f weights = sum.clone();
  for (auto [crop, trust] : {std::pair{Crop::around(rgb), cv::Mat1f(size, size, 1.0F)},
                             {head, cv::Mat1f(blurred(taper, 6))}}) {
    for (const bool mirrored : {false, true}) {
      crop.mirrored = mirrored;
      const auto add = [&](const cv::Mat& small, cv::Mat1f& total) {
        cv::Mat large;
        // NOLINTNEXTLINE(modernize-type-traits): it mistakes a part of OpenCV for the standard's.
        cv::warpAffine(small, large, crop.to_picture(size), rgb.size(), cv::INTER_LINEAR,
                       cv::BORDER_REPLICATE);
        cv::add(total, large, total);
      };
      add(segmenter.run(rgb, crop).front().reshape(1, size).mul(trust), sum);
      add(trust, weights);
    }
  }
  return sum / weights;
}

/// Only what is joined to `point`, which leaves out bystanders and stray patches.
cv::Mat1b joined_to(const cv::Mat1b& mask, cv::Point point) {
  cv::Mat1i labels;
  cv::connectedComponents(mask, labels);
  const int label =
      labels(std::clamp(point.y, 0, mask.rows - 1), std::clamp(point.x, 0, mask.cols - 1));
  return label == 0 ? mask : cv::Mat1b(labels == label);
}

/// The colours of the known pixels nearest to a place.
class Neighbours {
 public:
  Neighbours(cv::Mat3f colour, const cv::Mat1b& known) : colour_(std::move(colour)) {
    constexpr int kStep = 5;
    for (int y = 0; y < known.rows; y += kStep) {
      for (int x = y / kStep % kStep; x < known.cols; x += kStep) {
        if (known(y, x) != 0) points_.emplace_back(x, y);
      }
    }
  }

  [[nodiscard]] bool enough() const { return points_.size() >= kSamples; }

  Samples near(cv::Point place) {
    // The nearest, with ever wider steps among those farther off.
    const auto pool = std::min<std::size_t>(points_.size(), std::size_t{4} * kSamples);
    std::ranges::partial_sort(points_, points_.begin() + pool, {},
                              [&](cv::Point p) { return (p - place).dot(p - place); });
    Samples samples;
    for (int i = 0; i < kSamples; ++i) {
      const cv::Vec3f& value =
          colour_(points_[i + (pool - kSamples) * i * i / kSamples / kSamples]);
      samples.row(i) << value[0], value[1], value[2];
    }
    return samples;
  }

 private:
  cv::Mat3f colour_;
  std::vector<cv::Point> points_;
};

/// How likely `colour` is among `samples`, and the mean of those that are like it.
std::pair<float, Eigen::Array3f> likeness(const Samples& samples, const Eigen::Array3f& colour) {
  const Eigen::Array<float, kSamples, 1> squares =
      (samples.rowwise() - colour.transpose()).square().rowwise().sum();
  // Heavy tails, since shade and highlights stray far from any sample.
  const Eigen::Array<float, kSamples, 1> weights = (1 + squares / square(0.05F)).inverse().square();
  return {weights.mean(),
          (samples.colwise() * weights).colwise().sum().transpose() / weights.sum()};
}

/// `prior` is the segmenter's. The pixel is the person, the setting, or a mix of the two.
float weigh_pixel(const Eigen::Array3f& colour, const Samples& person, const Samples& setting,
                  float prior) {
  constexpr float kUnlikeBoth = 0.004F;
  const auto [as_person, front] = likeness(person, colour);
  const auto [as_setting, back] = likeness(setting, colour);
  const Eigen::Array3f contrast = front - back;
  const float share = std::clamp(
      ((colour - back) * contrast).sum() / (contrast.square().sum() + 1e-6F), 0.0F, 1.0F);
  const float miss = (back + share * contrast - colour).square().sum();
  const float as_mix =
      0.15F / square(1 + miss / square(0.04F)) * ramp(contrast.matrix().norm(), 0.08, 0.3);
  const float for_person = prior * (as_person + kUnlikeBoth);
  const float for_setting = (1 - prior) * (as_setting + kUnlikeBoth);
  const float for_mix = 2 * prior * (1 - prior) * as_mix;
  return (for_person + for_mix * share) / (for_person + for_setting + for_mix);
}

/// Decides the `unsure` pixels by colour, block by block.
void weigh_outline(const cv::Mat3f& colour, const cv::Mat1f& prior, const cv::Mat1b& person,
                   const cv::Mat1b& setting, cv::Mat1f& matte) {
  constexpr int kBlock = 8;
  Neighbours fronts(colour, person & ~shrunk(person, 40));
  Neighbours backs(colour, setting & ~shrunk(setting, 40));
  if (!fronts.enough() || !backs.enough()) return;
  const cv::Mat1b unsure = ~(person | setting);
  for (int top = 0; top < matte.rows; top += kBlock) {
    for (int left = 0; left < matte.cols; left += kBlock) {
      const cv::Rect block = cv::Rect(left, top, kBlock, kBlock) & cv::Rect({}, matte.size());
      if (cv::countNonZero(unsure(block)) == 0) continue;
      const Samples front = fronts.near((block.tl() + block.br()) / 2);
      const Samples back = backs.near((block.tl() + block.br()) / 2);
      for (int i = 0; i < block.area(); ++i) {
        const cv::Point at = block.tl() + cv::Point(i % block.width, i / block.width);
        if (unsure(at) != 0)
          matte(at) = weigh_pixel(Eigen::Array3f::Map(colour(at).val), front, back, prior(at));
      }
    }
  }
}

}  // namespace

cv::Mat1f find_person(const cv::Mat3b& rgb, const Crop& head, float unit) {
  cv::Mat1f rough = segment(rgb, head);
  cv::ellipse(rough, head.centre, cv::Size2f(0.5F * unit, 0.8F * unit), head.angle * 180 / CV_PI, 0,
              360, 1, cv::FILLED);
  rough.setTo(0, shrunk(~joined_to(rough > 0.4, head.centre), 0.08F * unit));

  // The segmenter's edge is some pixels off, and it takes in what shows between strands of hair.
  // So hair is doubted further in than clothes, where a pale collar could pass for a pale wall.
  cv::Mat1b person = shrunk(rough > 0.9, 0.06F * unit);
  const cv::Rect above_ears(0, 0, rgb.cols,
                            std::clamp(cvRound(head.centre.y - 0.3F * unit), 1, rgb.rows));
  shrunk(rough > 0.9, 0.17F * unit)(above_ears).copyTo(person(above_ears));
  const cv::Mat1b setting = shrunk(rough < 0.1, 0.06F * unit);
  cv::Mat3f colour;
  rgb.convertTo(colour, CV_32F, 1.0 / 255);
  cv::Mat1f matte = rough.clone();
  weigh_outline(colour, 0.01 + 0.96 * blurred(rough, 0.015 * unit), person, setting, matte);
  matte.setTo(1, person);
  matte.setTo(0, setting);

  // Each pixel was judged alone. This makes neighbours of one colour agree.
  cv::ximgproc::guidedFilter(colour, matte, matte, std::max(1, cvRound(0.02F * unit)), 4e-4);
  matte.forEach([](float& alpha, const int*) { alpha = ramp(alpha, 0.22, 0.92); });
  matte.setTo(0, shrunk(~joined_to(matte > 0.3, head.centre), 0.03F * unit));
  return matte;
}

cv::Mat3f foreground(const cv::Mat3f& colour, const cv::Mat1f& matte, const cv::Mat3f& setting) {
  const cv::Mat1b sure = shrunk(matte > 0.97, 2);
  cv::Mat3f front = spread(colour, sure);
  front.forEach([&](cv::Vec3f& own, const int* at) {
    // Whatever differs from the colour further in, toward the setting's, is taken to be spill.
    const cv::Vec3f toward = setting(at) - own;
    cv::Vec3f detail = colour(at) - own;
    detail -= toward * (std::max(0.0F, detail.dot(toward)) / (toward.dot(toward) + 1e-3F));
    own = sure(at) != 0 ? colour(at) : own + detail * ramp(matte(at), 0.4, 1);
  });
  return front;
}

}  // namespace embodiedhead::fit
