#include "fit/landmarker.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace embodiedhead::fit {
namespace {

// The margins that the networks were trained with.
constexpr float kFaceMargin = 1.5F;
constexpr float kEyeMargin = 2.3F;
// At its usual margin the mesh network sees only half of the lips' opening.
constexpr float kLipMargin = 1.15F;

/// The detector has 2 anchors in each cell of a 16 by 16 grid, then 6 in each of an 8 by 8.
cv::Point2f anchor(int index) {
  const bool fine = index < 512;
  const int cell = fine ? index / 2 : (index - 512) / 6;
  const int across = fine ? 16 : 8;
  return (cv::Point2f(cv::Point(cell % across, cell / across)) + cv::Point2f(0.5, 0.5)) / across;
}

float angle_of(const Vector3f& from, const Vector3f& to) {
  return std::atan2(to.y() - from.y(), to.x() - from.x());
}

Landmarks in_picture(const cv::Mat& output, const Crop& crop, int size) {
  const auto map = crop.to_picture(size);
  Landmarks points = Landmarks::Map(output.ptr<float>(), 3, static_cast<int>(output.total() / 3));
  for (auto point : points.colwise()) {
    // The networks put a pixel's centre at 0.5.
    const cv::Vec2f flat = map * cv::Vec3f(point.x() - 0.5F, point.y() - 0.5F, 1);
    point = Vector3f(flat[0], flat[1], point.z() * crop.side / static_cast<float>(size));
  }
  return points;
}

}  // namespace

Landmarker::Landmarker(bool irises, bool search)
    : detector_("face_detection_short_range.tflite", 128, -1, {"classificators", "regressors"}),
      mesh_("face_landmark.tflite", 192, 0, {"conv2d_21", "conv2d_31"}),
      iris_("iris_landmark.tflite", 64, 0, {"output_eyes_contours_and_brows", "output_iris"}),
      irises_(irises),
      search_(search) {}

std::optional<Crop> Landmarker::detect(const cv::Mat3b& rgb, const Crop& within) {
  const auto outputs = detector_.run(rgb, within);
  const float scale = within.side / static_cast<float>(detector_.size());
  std::optional<Crop> largest;
  for (int i = 0; std::cmp_less(i, outputs[0].total()); ++i) {
    if (outputs[0].ptr<float>()[i] < 0) continue;
    const auto* box = outputs[1].ptr<float>(0, i);  // Centre, size, then the two eyes.
    const Crop face{.centre = within.centre + (anchor(i) - cv::Point2f(0.5, 0.5)) * within.side +
                              cv::Point2f(box[0], box[1]) * scale,
                    .side = box[2] * scale * kFaceMargin,
                    .angle = std::atan2(box[7] - box[5], box[6] - box[4])};
    if (!largest || face.side > largest->side) largest = face;
  }
  return largest;
}

std::optional<Landmarks> Landmarker::follow(const cv::Mat3b& rgb, Crop crop) {
  face_.reset();
  const auto outputs = mesh_.run(rgb, crop);
  if (*outputs[1].ptr<float>() < 0) return {};
  Landmarks points = in_picture(outputs[0], crop, mesh_.size());
  const Vector3f low = points.rowwise().minCoeff();
  const Vector3f high = points.rowwise().maxCoeff();
  face_ = {.centre = {(low.x() + high.x()) / 2, (low.y() + high.y()) / 2},
           .side = (high - low).head<2>().maxCoeff() * kFaceMargin,
           .angle = angle_of(points.col(mark::kRightEyeCorner), points.col(mark::kLeftEyeCorner))};
  return points;
}

void Landmarker::refine_lips(const cv::Mat3b& rgb, Crop crop, Landmarks& points) {
  crop.side *= kLipMargin / kFaceMargin;
  const Landmarks close = in_picture(mesh_.run(rgb, crop)[0], crop, mesh_.size());
  for (const auto& rings : {mark::kUpperLipRings, mark::kLowerLipRings}) {
    for (const int index : std::views::join(rings)) {
      points.col(index).head<2>() = close.col(index).head<2>();
    }
  }
}

void Landmarker::refine_eye(const cv::Mat3b& rgb, int side, Landmarks& points) {
  const mark::Eye& eye = mark::kEyes.at(side);
  const Vector3f first = points.col(eye.lower_lid.front());
  const Vector3f last = points.col(eye.lower_lid.back());
  const Vector3f middle = (first + last) / 2;
  points.middleCols<5>(eye.iris).colwise() = middle;
  if (!irises_) return;

  // The network knows only the right eye, and lists each lid from its outer corner.
  const Crop crop{.centre = {middle.x(), middle.y()},
                  .side = (last - first).head<2>().norm() * kEyeMargin,
                  .angle = angle_of(first, last),
                  .mirrored = side == 1};
  const auto outputs = iris_.run(rgb, crop);
  const Landmarks lids = in_picture(outputs[0], crop, iris_.size());
  for (int i = 0; i < 9; ++i) {
    const int place = crop.mirrored ? 8 - i : i;
    points.col(eye.lower_lid.at(place)).head<2>() = lids.col(i).head<2>();
    if (i > 0 && i < 8) points.col(eye.upper_lid.at(place)).head<2>() = lids.col(8 + i).head<2>();
  }
  points.block<2, 5>(0, eye.iris) = in_picture(outputs[1], crop, iris_.size()).topRows<2>();
}

std::optional<Landmarks> Landmarker::find(const cv::Mat3b& rgb) {
  const Crop whole = Crop::around(rgb);
  for (int parts = 1; parts <= (search_ ? 4 : 1); parts *= 2) {
    // Squares that overlap by half, so that every face lies whole in one.
    const int across = 2 * parts - 1;
    const float side = whole.side / static_cast<float>(parts);
    std::vector<Crop> faces;
    for (int i = 0; i < across * across; ++i) {
      const cv::Point2f step = cv::Point(i % across - parts + 1, i / across - parts + 1);
      if (const auto face = detect(rgb, {whole.centre + step * side / 2, side}))
        faces.push_back(*face);
    }
    std::ranges::sort(faces, std::greater(), &Crop::side);
    for (const Crop& face : faces) {
      // The detector's box is rough, so a first pass only finds the crop for the second.
      follow(rgb, face);
      if (auto points = face_ ? follow(rgb, *face_) : std::nullopt) return points;
    }
  }
  return {};
}

std::optional<Landmarks> Landmarker::operator()(const cv::Mat3b& rgb) {
  std::optional<Landmarks> points;
  if (face_) points = follow(rgb, *face_);
  if (!points) points = find(rgb);
  if (!points || !face_) return {};
  refine_lips(rgb, *face_, *points);
  points->conservativeResize(Eigen::NoChange, mark::kPoints);
  for (const int side : {0, 1}) refine_eye(rgb, side, *points);
  return points;
}

}  // namespace embodiedhead::fit
