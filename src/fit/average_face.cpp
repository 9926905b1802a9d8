#include "fit/average_face.hpp"

#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>

#include <Eigen/Dense>

#include <algorithm>
#include <numeric>

#include "base/curves.hpp"
#include "fit/blend_shapes.hpp"
#include "fit/filters.hpp"
#include "fit/portrait.hpp"
#include "fit/sweater.hpp"

namespace embodiedhead::fit {
namespace {

constexpr Canvas kCanvas{4.5, -0.25, 192};

/// RGB and matte.
using Layer = cv::Mat4f;

/// For each pixel, how far away its source lies.
using Warp = cv::Mat2f;

Layer warped(const Layer& layer, const Warp& warp) {
  Layer result;
  cv::remap(layer, result, warp, {}, cv::INTER_CUBIC | cv::WARP_RELATIVE_MAP, cv::BORDER_REPLICATE);
  return result;
}

/// The face's landmarks, then where rays from its middle leave the hair and meet the shoulders.
Eigen::Matrix2Xf anchors(const Portrait& portrait) {
  std::vector<Vector2f> points;
  for (const auto point : portrait.face.points.colwise()) points.emplace_back(point.head<2>());
  const auto leave = [&](Vector2f point, const Vector2f& direction) {
    for (int step = 0; step < 250 && portrait.matte_at(point) > 0.5F; ++step)
      point += 0.01F * direction;
    points.push_back(point);
  };
  for (int ray = -6; ray <= 6; ++ray) {
    const float angle = 0.25F * static_cast<float>(ray);
    leave({0, 0.15}, {std::sin(angle), std::cos(angle)});
  }
  for (const float x : {-1.9F, -1.5F, -1.1F, 1.1F, 1.5F, 1.9F}) leave({x, -2.6}, {0, 1});
  return Eigen::Matrix2Xf::Map(points.front().data(), 2, std::ssize(points));
}

/// The thin-plate spline that takes `target` to `source`, slack enough to ignore landmark noise.
Warp spline(const Eigen::Matrix2Xf& target, const Eigen::Matrix2Xf& source) {
  const auto count = target.cols();
  const auto basis = [&](const Vector2f& point) {
    const Eigen::ArrayXd squares =
        (target.colwise() - point).colwise().squaredNorm().cast<double>();
    Eigen::RowVectorXd row(count + 3);
    row << (squares * (squares + 1e-12).log()).matrix().transpose(), 1, point.x(), point.y();
    return row;
  };
  Eigen::MatrixXd system = Eigen::MatrixXd::Zero(count + 3, count + 3);
  for (Eigen::Index i = 0; i < count; ++i) system.row(i) = basis(target.col(i));
  system.bottomLeftCorner(3, count) = system.topRightCorner(count, 3).transpose();
  system.diagonal().head(count).array() += 0.001;
  Eigen::MatrixX2d moves = Eigen::MatrixX2d::Zero(count + 3, 2);
  moves.topRows(count) = (source - target).transpose().cast<double>();
  const Eigen::MatrixX2d weights = system.partialPivLu().solve(moves);

  constexpr int kCoarser = 4;
  const cv::Size size(kCanvas.pixels(), kCanvas.pixels());
  Warp warp(size / kCoarser);
  warp.forEach([&](cv::Vec2f& offset, const int* at) {
    const cv::Point2f pixel =
        (cv::Point2f(cv::Point(at[1], at[0])) + cv::Point2f(0.5, 0.5)) * kCoarser;
    const Eigen::RowVector2f move = (basis(kCanvas.to_face(pixel)) * weights).cast<float>();
    offset = cv::Vec2f(move.x(), -move.y()) * kCanvas.pixels_per_unit;
  });
  cv::resize(warp, warp, size);
  return warp;
}

/// The mean of each pixel, less the extremes, which are where one photo differs from the rest.
Layer trimmed_mean(const std::vector<Layer>& layers) {
  const auto trimmed = std::ssize(layers) / 6;
  Layer mean(layers.front().size());
  std::vector<cv::Vec4f> values(layers.size());
  for (int i = 0; std::cmp_less(i, mean.total()); ++i) {
    std::ranges::transform(layers, values.begin(), [i](const Layer& layer) { return layer[0][i]; });
    for (int channel = 0; channel < 4; ++channel) {
      std::ranges::sort(values, {}, [channel](const cv::Vec4f& value) { return value[channel]; });
      mean[0][i][channel] = std::reduce(values.begin() + trimmed, values.end() - trimmed)[channel] /
                            static_cast<float>(std::ssize(values) - 2 * trimmed);
    }
  }
  return mean;
}

/// Local contrast alone, so that flow follows features and not skin tone or light.
cv::Mat1b features_of(const Layer& layer) {
  cv::Mat1f grey;
  cv::transform(layer, grey, cv::Matx14f(0.3, 0.5, 0.2, 0));
  cv::Mat1f matte;
  cv::extractChannel(layer, matte, 3);
  cv::log(cv::max(grey, 0) + 0.08, grey);
  cv::Mat1b features;
  cv::Mat(110 * (grey - blurred(grey, 12)).mul(matte) - 70 * matte + 190)
      .convertTo(features, CV_8U);
  return features;
}

/// Moves each layer onto the mean of them all by optical flow, blurred over `smoothness` pixels.
std::vector<Layer> registered(std::vector<Layer> layers, float smoothness) {
  const double share = 1 / static_cast<double>(layers.size());
  Layer mean = Layer::zeros(layers.front().size());
  for (const Layer& layer : layers) mean += share * layer;
  const cv::Mat1b target = features_of(mean);
  const auto flow = cv::DISOpticalFlow::create(cv::DISOpticalFlow::PRESET_MEDIUM);
  std::vector<Warp> warps;
  Warp common = Warp::zeros(mean.size());
  for (const Layer& layer : layers) {
    Warp warp;
    flow->calc(target, features_of(layer), warp);
    // Long moves are mismatches, and what all the flows share would only distort the mean.
    cv::Mat1f moves = warp.reshape(1);
    moves.forEach(
        [&](float& move, const int*) { move = std::clamp(move, -smoothness, smoothness); });
    common += share * warps.emplace_back(blurred(warp, smoothness));
  }
  for (std::size_t i = 0; i < layers.size(); ++i) layers[i] = warped(layers[i], warps[i] - common);
  return layers;
}

Face flat_face(const Eigen::Matrix2Xf& points) {
  Landmarks marks = Landmarks::Zero(3, mark::kPoints);
  marks.topRows<2>() = points.leftCols(mark::kPoints);
  return Face(marks);
}

/// People squint for the camera, so their average looks stern. This opens it up.
void brighten_expression(Eigen::Matrix2Xf& points) {
  using enum head::arkit::Value;
  const Face face = flat_face(points);
  Eigen::Vector<float, head::arkit::kWeights> weights = decltype(weights)::Zero();
  weights({eyeWideLeft, eyeWideRight}).setConstant(0.7);
  weights({browInnerUp, browOuterUpLeft, browOuterUpRight}).setConstant(0.3);
  weights({mouthSmileLeft, mouthSmileRight}).setConstant(0.2);
  for (int i = 0; i < mark::kFacePoints; ++i) {
    points.col(i) += (skin_offsets(face, points.col(i), face.band_of(i)) * weights).head<2>();
  }
}

/// Each photo has its glint in another place, so the average has none, and looks lifeless.
void add_glints(Portrait& portrait) {
  for (const auto& eye : mark::kEyes) {
    const Vector2f glint = portrait.face.points.col(eye.iris).head<2>() + Vector2f(-0.014, 0.012);
    portrait.colour.forEach([&](cv::Vec3f& colour, const int* at) {
      const float distance = (kCanvas.to_face(cv::Point(at[1], at[0])) - glint).norm();
      colour += (cv::Vec3f::all(0.9) - colour) * ramp(distance, 0.014, 0.002);
    });
  }
}

/// Averaging flattens pores and hair. This brings fine detail part of the way back.
cv::Mat3f with_detail(const cv::Mat3f& colour) {
  const cv::Mat3f fine = colour - blurred(colour, 1.4);
  const cv::Mat3f medium = blurred(colour, 1.4) - blurred(colour, 5);
  cv::Mat3f strength = blurred(fine.mul(fine), 4);
  cv::sqrt(strength, strength);
  // Edges that all the photos share are strong already, and would only ring.
  cv::Mat3f gain;
  cv::divide(cv::Mat3f(colour.size(), cv::Vec3f::all(0.016)), strength + cv::Scalar::all(0.005),
             gain);
  return colour + fine.mul(gain) + 0.3 * medium;
}

}  // namespace

media::Image average_face(std::span<const std::filesystem::path> photos) {
  std::vector<Portrait> portraits;
  std::vector<Eigen::Matrix2Xf> points;
  for (const auto& photo : photos) {
    points.push_back(anchors(portraits.emplace_back(read_portrait(photo, kCanvas))));
  }
  Eigen::Matrix2Xf mean_points =
      std::accumulate(points.begin() + 1, points.end(), points.front(),
                      [](const auto& a, const auto& b) -> Eigen::Matrix2Xf { return a + b; }) /
      points.size();
  brighten_expression(mean_points);

  std::vector<Layer> aligned(photos.size());
  for (std::size_t i = 0; i < photos.size(); ++i) {
    cv::merge(std::vector<cv::Mat>{portraits[i].colour, portraits[i].matte}, aligned[i]);
    aligned[i] = warped(aligned[i], spline(mean_points, points[i]));
  }
  const Layer mean = trimmed_mean(registered(registered(aligned, 10), 5));

  cv::Mat3f colour;
  cv::Mat1f matte;
  cv::cvtColor(mean, colour, cv::COLOR_RGBA2RGB);
  cv::extractChannel(mean, matte, 3);
  matte = blurred(matte, 2);
  matte.forEach([](float& alpha, const int* at) {
    // Far out, the shoulders differ so much that their mean would be see-through.
    const float far_out = ramp(std::abs(kCanvas.to_face(cv::Point(at[1], at[0])).x()), 1.5, 1.8);
    alpha = ramp(alpha, 0.55, 0.95F - 0.2F * far_out);
  });
  Portrait portrait{kCanvas, with_detail(colour), matte, flat_face(mean_points)};
  add_glints(portrait);
  paint_sweater(portrait);
  media::Image image;
  portrait.colour.convertTo(image.rgb, CV_8U, 255);
  matte.convertTo(image.alpha, CV_8U, 255);
  return image;
}

}  // namespace embodiedhead::fit
