#include "fit/sheet.hpp"

#include <Eigen/Geometry>

#include <algorithm>
#include <map>

namespace embodiedhead::fit {
namespace {

namespace arkit = head::arkit;

constexpr float kOverlap = 0.68F;  // Sigma over spacing. Much less shows the background.

/// The point at `depth` that the camera sees at `point`, in metres.
Vector3f unproject(const Vector2f& point, float depth) {
  const Vector2f axis(0, kCameraY);
  const Vector2f nearer = axis + (point - axis) * (1 - depth / kCameraDistance);
  return kMetresPerUnit * Vector3f(nearer.x(), nearer.y(), depth);
}

struct Dab {
  float row;  ///< How far down its sheet it lies.
  std::int32_t triangle;
  Vector2f centre;
  Vector2f sigma;
  Vector4f paint;
  Freedom freedom;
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
  }

  std::vector<Vector2f> points;
  std::vector<Sheet::Vertex> vertices;
  std::vector<std::array<std::int32_t, 3>> triangles;
  std::vector<Dab> dabs;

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
      const Vector2f point = origin + local.x() * (corner(far, near) - origin) +
                             local.y() * (corner(near, far) - origin);
      const Vector4f paint = sheet.paint(point);
      if (paint.w() < 0.02F) continue;
      if (halves.at(near) < 0) {
        halves.at(near) = static_cast<std::int32_t>(triangles.size());
        triangles.push_back({vertex(near, near), vertex(far, near), vertex(near, far)});
      }
      dabs.push_back({static_cast<float>(row) + at.y(), halves.at(near), local, kOverlap * step,
                      paint, sheet.freedom(point)});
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

}  // namespace

std::vector<float> evenly(float first, float last, int steps) {
  const Eigen::ArrayXf values = Eigen::ArrayXf::LinSpaced(steps + 1, first, last);
  return {values.begin(), values.end()};
}

Assembly assemble(const std::vector<Sheet>& sheets, const Vector3f& pivot, const arkit::Pose& shown,
                  float body_roll) {
  Mesher mesh;
  for (const Sheet& sheet : sheets) mesh.add(sheet);

  const Vector3f centre = kMetresPerUnit * pivot;
  const Vector3f turn = Vector3f::Map(&shown[arkit::headPitch]);
  const Eigen::AngleAxisf head_back(-turn.norm(),
                                    turn.norm() > 0 ? turn.normalized() : Vector3f::UnitY());
  const Eigen::AngleAxisf body_back(body_roll, Vector3f::UnitZ());
  const auto expression = Eigen::Vector<float, arkit::kWeights>::Map(shown.data());

  const auto count = std::ssize(mesh.vertices);
  const Tensor photo = at::empty({count, 3});
  const Tensor rest = at::empty({count, 3});
  const Tensor shapes = at::empty({count, arkit::kWeights, 3});
  const Tensor head = at::empty({count});
  for (int64_t i = 0; i < count; ++i) {
    const Sheet::Vertex& vertex = mesh.vertices[i];
    const Offsets offsets = kMetresPerUnit * vertex.offsets;
    const Vector3f calm = unproject(mesh.points[i] + Vector2f(0, vertex.lift), vertex.depth) -
                          offsets * expression - centre;
    Vector3f::Map(&elements(photo)[3 * i]) = unproject(mesh.points[i], vertex.depth);
    Vector3f::Map(&elements(rest)[3 * i]) =
        centre + vertex.head * (head_back * calm) + (1 - vertex.head) * (body_back * calm);
    Offsets::Map(&elements(shapes)[Offsets::SizeAtCompileTime * i]) = offsets;
    elements(head)[i] = vertex.head;
  }
  head::Rig rig{.rest = rest.t().contiguous(), .shapes = shapes.permute({1, 2, 0}).contiguous()};
  head::attach_head(rig, to_tensor({centre.data(), 3}), head);
  std::vector<float> freedom;
  for (const Dab& dab : mesh.dabs)
    freedom.insert(freedom.end(), {dab.freedom.darker, dab.freedom.lighter, dab.freedom.opacity});
  return {{&head::find_layout("arkit"), rig, gaussians_of(mesh)},
          photo.t().contiguous(),
          to_tensor(freedom).view({-1, 3}).t()};
}

}  // namespace embodiedhead::fit
