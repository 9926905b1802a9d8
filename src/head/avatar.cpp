#include "head/avatar.hpp"

#include "base/fail.hpp"
#include "nn/safetensors.hpp"

namespace embodiedhead::head {
namespace {

constexpr auto kFormat = "1";
constexpr std::uintmax_t kLargestFile = 512U << 20U;
constexpr int64_t kMostGaussians = 2'000'000;

/// Reads tensors as floats or indices, and refuses values that could not be drawn.
struct Reader {
  [[nodiscard]] Tensor floats(const std::string& name, at::IntArrayRef shape) const {
    Tensor tensor = file.read(name, shape).to(at::kFloat);
    if (tensor.numel() == 0) bad_file(file.path(), "{} is empty", name);
    if (!tensor.isfinite().all().item<bool>()) bad_file(file.path(), "{} is not finite", name);
    return tensor;
  }

  [[nodiscard]] Tensor indices(const std::string& name, at::IntArrayRef shape, int64_t least,
                               const Tensor& limit) const {
    const Tensor tensor = file.read(name, shape).to(at::kLong);
    if (tensor.numel() == 0) bad_file(file.path(), "{} is empty", name);
    if ((tensor < least).logical_or(tensor >= limit).any().item<bool>()) {
      bad_file(file.path(), "{} has an index out of range", name);
    }
    return tensor.to(at::kInt);
  }

  template <std::size_t Rows>
  void rows(const std::string& name, int64_t count,
            std::array<std::vector<float>, Rows>& to) const {
    const Tensor tensor = floats(name, {Rows, count});
    for (std::size_t i = 0; i < Rows; ++i) {
      const auto row = elements(tensor).subspan(i * count, count);
      to[i].assign(row.begin(), row.end());
    }
  }

  nn::SafetensorsFile file;
};

Rig read_rig(const Reader& reader, int64_t values) {
  Rig rig;
  rig.rest = reader.floats("rest", {3, -1});
  rig.joints = reader.floats("joints", {-1, 3});
  const int64_t vertices = rig.rest.size(1);
  const int64_t joints = rig.joints.size(0);
  rig.shapes = reader.floats("shapes", {-1, 3, vertices});
  if (rig.shapes.size(0) > values) bad_file(reader.file.path(), "has more shapes than its layout");
  rig.skin = reader.floats("skin", {joints, vertices});
  rig.rotations = reader.floats("rotations", {values, joints, 3});
  rig.translations = reader.floats("translations", {values, joints, 3});
  const Tensor parents = reader.indices("parents", {joints}, -1, at::arange(joints));
  rig.parents.assign(elements<int>(parents).begin(), elements<int>(parents).end());
  return rig;
}

splat::Gaussians read_gaussians(const Reader& reader, int64_t vertices) {
  splat::Gaussians g;
  const Tensor corners = reader.indices("triangles", {-1, 3}, 0, at::scalar_tensor(vertices));
  g.triangles.resize(corners.size(0));
  std::memcpy(g.triangles.data(), corners.const_data_ptr(), corners.nbytes());
  const Tensor bound = reader.indices("triangle", {-1}, 0, at::scalar_tensor(corners.size(0)));
  const int64_t count = bound.size(0);
  if (count > kMostGaussians) {
    fail(ErrorKind::limit, "{}: has more than {} Gaussians", reader.file.path().string(),
         kMostGaussians);
  }
  g.triangle.assign(elements<int>(bound).begin(), elements<int>(bound).end());
  reader.rows("centre", count, g.centre);
  reader.rows("axes", count, g.axes);
  reader.rows("colour", count, g.colour);
  const Tensor opacity = reader.floats("opacity", {count}).clamp(0, 1);
  g.opacity.assign(elements(opacity).begin(), elements(opacity).end());
  g.layered = reader.file.metadata("order") == "layered";
  return g;
}

Tensor halves(std::span<const std::vector<float>> rows) {
  std::vector<Tensor> tensors;
  for (const auto& row : rows) tensors.push_back(to_tensor(row));
  return at::stack(tensors).to(at::kHalf);
}

}  // namespace

splat::Camera View::camera(int size) const {
  return {size, size, static_cast<float>(size) * distance / side};
}

Tensor View::to_camera(const Tensor& vertices) const {
  return at::addcmul(at::tensor({-centre_x, centre_y, distance}).unsqueeze(1), vertices,
                     at::tensor({1.0F, -1.0F, -1.0F}).unsqueeze(1));
}

Avatar read_avatar(const std::filesystem::path& path) {
  const Reader reader{nn::SafetensorsFile(path)};
  const auto format = reader.file.metadata("embodiedhead_avatar");
  if (format.empty()) bad_file(path, "is not an avatar");
  if (format != kFormat) bad_file(path, "has format {}, which needs a newer embodiedhead", format);
  if (std::filesystem::file_size(path) > kLargestFile) {
    fail(ErrorKind::limit, "{}: avatars are limited to 512 MiB", path.string());
  }
  Avatar avatar;
  avatar.layout = &find_layout(reader.file.metadata("layout"));
  avatar.rig = read_rig(reader, avatar.layout->size());
  avatar.gaussians = read_gaussians(reader, avatar.rig.rest.size(1));
  const Tensor stored = reader.floats("view", {4});
  const auto view = elements(stored);
  if (view[2] <= 0 || view[3] <= 0) bad_file(path, "the view's side and distance must be positive");
  avatar.view = {view[0], view[1], view[2], view[3]};
  return avatar;
}

void write_avatar(const std::filesystem::path& path, const Avatar& avatar) {
  const auto& [layout, rig, g, view] = avatar;
  const at::ArrayRef<int> corners(g.triangles.front().data(), 3 * g.triangles.size());
  nn::write_safetensors(
      path,
      {{"rest", rig.rest},
       {"shapes", rig.shapes.to(at::kHalf)},
       {"joints", rig.joints},
       {"parents", at::tensor(rig.parents)},
       {"skin", rig.skin},
       {"rotations", rig.rotations},
       {"translations", rig.translations},
       {"triangles", at::tensor(corners).view({-1, 3})},
       {"triangle", at::tensor(g.triangle)},
       {"centre", halves(g.centre)},
       {"axes", halves(g.axes)},
       {"colour", halves(g.colour)},
       {"opacity", to_tensor(g.opacity).to(at::kHalf)},
       {"view", at::tensor({view.centre_x, view.centre_y, view.side, view.distance})}},
      {{"embodiedhead_avatar", kFormat},
       {"layout", layout->name},
       {"order", g.layered ? "layered" : "depth"}});
}

}  // namespace embodiedhead::head
