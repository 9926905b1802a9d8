#include "fit/sheet.hpp"

#include <algorithm>
#include <map>

#include "fit/portrait.hpp"

namespace embodiedhead::fit {
namespace {

namespace arkit = head::arkit;

constexpr float kViewSide = 4;
constexpr float kCameraDistance = 16;  // A portrait lens.
constexpr float kOverlap = 0.68F;      // Sigma over spacing. Much less shows the background.
constexpr float kBodyTurn = 0.12F;     // The shoulders' share of the head's yaw and roll.
constexpr float kBodyShift = 0.6F;

/// The point at `depth` that the camera sees at `point`, in metres.
Vector3f unproject(const Vector2f& point, float depth) {
  const Vector2f axis(0, kCanvasCentreY);
  const Vector2f nearer = axis + (point - axis) * (1 - depth / kCameraDistance);
  return kMetresPerUnit * Vector3f(nearer.x(), nearer.y(), depth);
}

struct Dab {
  float row;  ///< How far down its sheet it lies.
  std::int32_t triangle;
  Vector2f centre;
  Vector2f sigma;
  Vector4f paint;
};

class Mesher {
 public:
  void add(const Sheet& sheet) {
    grid_.clear();
    indices_.clear();
    for (const float x : sheet.columns) grid_.push_back(sheet.rows(x));
    const auto first = std::ssize(dabs);
    for (std::size_t row = 0; row + 1 < grid_[0].size(); ++row) {
      for (std::size_t column = 0; column + 1 < grid_.size(); ++column) tile(sheet, column, row);
    }
    // Each Gaussian hides a little of the next. Row by row, that is the same everywhere.
    std::stable_sort(dabs.begin() + first, dabs.end(),
                     [](auto& a, auto& b) { return a.row < b.row; });
    parts.resize(dabs.size(), sheet.part);
  }

  std::vector<Vector2f> points;
  std::vector<Sheet::Vertex> vertices;
  std::vector<std::array<std::int32_t, 3>> triangles;
  std::vector<Dab> dabs;
  std::vector<Part> parts;

 private:
  void tile(const Sheet& sheet, std::size_t column, std::size_t row) {
    const auto corner = [&](int across, int down) {
      return Vector2f(sheet.columns[column + across], grid_[column + across][row + down]);
    };
    const auto vertex = [&](int across, int down) {
      const auto [place, added] =
          indices_.try_emplace({column + across, row + down}, std::ssize(vertices));
      if (added) vertices.push_back(sheet.vertex(points.emplace_back(corner(across, down))));
      return place->second;
    };
    const Vector2f diagonal = corner(1, 1) - corner(0, 0);
    const float height = (corner(0, 1) - corner(0, 0) + corner(1, 1) - corner(1, 0)).norm() / 2;
    const float spacing = kPixel * sheet.spacing(corner(0, 0) + diagonal / 2);
    const Eigen::Array2i count =
        (Eigen::Array2f(diagonal.x(), height) / spacing).round().cast<int>().max(1);
    const Eigen::Array2f step = count.cast<float>().inverse();

    std::array<std::int32_t, 2> halves{-1, -1};
    for (int i = 0; i < count.prod(); ++i) {
      const Vector2f at =
          (Eigen::Array2i(i % count.x(), i / count.x()).cast<float>() + 0.5F) * step;
      // The quad's second triangle starts from the far corner, so its coordinates run backward.
      const int near = at.sum() > 1 ? 1 : 0;
      const int far = 1 - near;
      const Vector2f local = near == 0 ? at : Vector2f(Vector2f::Ones() - at);
      const Vector2f origin = corner(near, near);
      const Vector4f paint = sheet.paint(origin + local.x() * (corner(far, near) - origin) +
                                         local.y() * (corner(near, far) - origin));
      if (paint.w() < 0.02F) continue;
      if (halves.at(near) < 0) {
        halves.at(near) = static_cast<std::int32_t>(triangles.size());
        triangles.push_back({vertex(near, near), vertex(far, near), vertex(near, far)});
      }
      dabs.push_back(
          {static_cast<float>(row) + at.y(), halves.at(near), local, kOverlap * step, paint});
    }
  }

  std::vector<std::vector<float>> grid_;
  std::map<std::pair<std::size_t, std::size_t>, std::int32_t> indices_;
};

splat::Gaussians gaussians_of(const Mesher& mesh) {
  splat::Gaussians g{.triangles = mesh.triangles, .layered = true};
  for (const Dab& dab : mesh.dabs) {
    const std::array centre{dab.centre.x(), dab.centre.y(), 0.0F};
    const std::array<float, 9> axes{dab.sigma.x(), 0, 0, 0, dab.sigma.y()};
    g.triangle.push_back(dab.triangle);
    for (int k = 0; k < 3; ++k) g.centre.at(k).push_back(centre.at(k));
    for (int k = 0; k < 9; ++k) g.axes.at(k).push_back(axes.at(k));
    for (int k = 0; k < 3; ++k) g.colour.at(k).push_back(dab.paint[k]);
    g.opacity.push_back(dab.paint.w());
  }
  return g;
}

/// Two joints: the body, which sways a little from the chest, and the head.
void add_joints(head::Rig& rig, const Vector3f& pivot) {
  rig.parents = {-1, 0};
  rig.joints =
      kMetresPerUnit *
      at::tensor({pivot.x(), -3.5F, pivot.z(), pivot.x(), pivot.y(), pivot.z()}).view({2, 3});
  rig.rotations = at::zeros({arkit::kValues, 2, 3});
  rig.translations = at::zeros({arkit::kValues, 2, 3});
  for (int axis = 0; axis < 3; ++axis) {
    const float body_turn = axis == 0 ? 0 : kBodyTurn;
    rig.rotations[arkit::headPitch + axis].select(1, axis) = at::tensor({body_turn, 1 - body_turn});
    rig.translations[arkit::headX + axis].select(1, axis) =
        at::tensor({kBodyShift, 1 - kBodyShift});
  }
}

}  // namespace

std::vector<float> evenly(float first, float last, int steps) {
  const Eigen::ArrayXf values = Eigen::ArrayXf::LinSpaced(steps + 1, first, last);
  return {values.begin(), values.end()};
}

Assembly assemble(const std::vector<Sheet>& sheets, const Vector3f& pivot) {
  Mesher mesh;
  for (const Sheet& sheet : sheets) mesh.add(sheet);

  const auto count = std::ssize(mesh.vertices);
  const Tensor photo = at::empty({count, 3});
  const Tensor rest = at::empty({count, 3});
  const Tensor shapes = at::empty({count, arkit::kWeights, 3});
  const Tensor head = at::empty({count});
  for (int64_t i = 0; i < count; ++i) {
    const Sheet::Vertex& vertex = mesh.vertices[i];
    Vector3f::Map(&elements(photo)[3 * i]) = unproject(mesh.points[i], vertex.depth);
    Vector3f::Map(&elements(rest)[3 * i]) =
        unproject(mesh.points[i] + Vector2f(0, vertex.lift), vertex.depth);
    Offsets::Map(&elements(shapes)[Offsets::SizeAtCompileTime * i]) =
        kMetresPerUnit * vertex.offsets;
    elements(head)[i] = vertex.head;
  }
  head::Rig rig{.rest = rest.t().contiguous(),
                .shapes = shapes.permute({1, 2, 0}).contiguous(),
                .skin = at::stack({1 - head, head})};
  add_joints(rig, pivot);
  const head::View view{0, kMetresPerUnit * kCanvasCentreY, kMetresPerUnit * kViewSide,
                        kMetresPerUnit * kCameraDistance};
  return {{&head::find_layout("arkit"), rig, gaussians_of(mesh), view},
          photo.t().contiguous(),
          mesh.parts};
}

}  // namespace embodiedhead::fit
