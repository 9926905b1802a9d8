#include "fit/photo_avatar.hpp"

#include <Eigen/SparseCore>

#include "fit/parts.hpp"
#include "splat/reference.hpp"

namespace embodiedhead::fit {
namespace {

/// Which part a point of the photo shows.
Part part_at(const Face& face, const Vector2f& point) {
  const auto inside = [&](const Opening& opening, float margin) {
    return opening.gap(point.x()) > 0.002F && std::abs(opening.across(point.x())) < 1 &&
           point.y() < opening.upper(point.x()) + margin &&
           point.y() > opening.lower(point.x()) - margin;
  };
  if (inside(face.mouth, 3 * kPixel)) return Part::painted;
  return inside(face.eyes[0], 0) || inside(face.eyes[1], 0) ? Part::eye : Part::skin;
}

/// Overlapping Gaussians blur the photo. This moves their colours until it comes out sharp again.
void fit_colours(Assembly& assembly, const Portrait& portrait) {
  splat::Gaussians& gaussians = assembly.avatar.gaussians;
  const int side = portrait.colour.cols;
  head::View view = assembly.avatar.view;
  view.side = kMetresPerUnit * kCanvasSide;

  std::vector<Part> shown(portrait.colour.total());
  for (int pixel = 0; pixel < std::ssize(shown); ++pixel) {
    shown[pixel] = part_at(portrait.face, portrait.to_face(cv::Point(pixel % side, pixel / side)));
  }
  std::vector<Eigen::Triplet<float>> shares;
  const Tensor vertices = view.to_camera(assembly.photo_pose);
  splat::for_each_share(gaussians, elements(vertices), view.camera(side),
                        [&](int pixel, int gaussian, float weight) {
                          if (weight > 1e-3F) shares.emplace_back(pixel, gaussian, weight);
                        });
  const auto count = static_cast<Eigen::Index>(gaussians.size());
  Eigen::SparseMatrix<float> drawn(std::ssize(shown), count);
  drawn.setFromTriplets(shares.begin(), shares.end());
  // A lid that took on the white of the eye beside it would show that white in every blink.
  const Eigen::SparseMatrix<float> heeded = [&] {
    auto own = drawn;
    own.prune([&](auto pixel, auto gaussian, float) {
      return shown[pixel] == assembly.parts[gaussian] && shown[pixel] != Part::painted;
    });
    return Eigen::SparseMatrix<float>(own.transpose());
  }();
  const Eigen::ArrayXf coverage = drawn * Eigen::VectorXf::Ones(count);
  const Eigen::ArrayXf influence = (heeded * Eigen::VectorXf::Ones(drawn.rows())).array() + 0.15F;

  constexpr int kRounds = 16;
  constexpr float kFarthest = 0.16F;  // Larger changes would sparkle once the face moves.
  const auto photo = Eigen::Array3Xf::Map(portrait.colour[0]->val, 3, drawn.rows());
  for (int channel = 0; channel < 3; ++channel) {
    auto colour = Eigen::ArrayXf::Map(gaussians.colour.at(channel).data(), count);
    const Eigen::ArrayXf start = colour;
    const Eigen::VectorXf wanted = coverage * photo.row(channel).transpose();
    for (int round = 0; round < kRounds; ++round) {
      const Eigen::VectorXf error = wanted - drawn * colour.matrix();
      colour += 1.5F * (heeded * error).array() / influence;
      colour = colour.max(start - kFarthest).min(start + kFarthest).max(0);
    }
  }
}

}  // namespace

std::shared_ptr<const head::Avatar> avatar_from_photo(const std::filesystem::path& photo) {
  const Portrait portrait = read_portrait(photo, static_cast<int>(1 / kPixel));
  const Face rest = with_lips_shut(portrait.face);
  std::vector<Sheet> sheets;
  for (const auto& part :
       {skin_sheets(portrait, rest), eye_sheets(portrait), mouth_sheets(portrait, rest)}) {
    sheets.insert(sheets.end(), part.begin(), part.end());
  }
  Assembly assembly = assemble(sheets, rest.pivot());
  fit_colours(assembly, portrait);
  return std::make_shared<head::Avatar>(std::move(assembly.avatar));
}

}  // namespace embodiedhead::fit
