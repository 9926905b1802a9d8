#include "head/avatar.hpp"

#include "base/fail.hpp"
#include "head/checked_file.hpp"
#include "head/gaussian_tensors.hpp"

namespace embodiedhead::head {
namespace {

constexpr auto kFormat = "1";
constexpr std::uintmax_t kLargestFile = 512U << 20U;
constexpr int64_t kMostGaussians = 2'000'000;

Rig read_rig(const CheckedFile& reader, int64_t values) {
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
  rig.parents = reader.parents(joints);
  if (reader.file.contains("joint_shapes")) {
    rig.joint_shapes = reader.floats("joint_shapes", {rig.shapes.size(0), joints, 3});
  }
  if (reader.file.contains("correctives")) {
    rig.correctives = reader.floats("correctives", {9 * (joints - 1), 3, vertices});
  }
  return rig;
}

splat::Gaussians read_gaussians(const CheckedFile& reader, int64_t vertices) {
  const Tensor triangles = reader.indices("triangles", {-1, 3}, vertices);
  const Tensor triangle = reader.indices("triangle", {-1}, triangles.size(0));
  const int64_t count = triangle.size(0);
  if (count > kMostGaussians) {
    fail(ErrorKind::limit, "{}: has more than {} Gaussians", reader.file.path().string(),
         kMostGaussians);
  }
  return unpack({triangles, triangle, reader.floats("centre", {3, count}),
                 reader.floats("axes", {9, count}), reader.floats("colour", {3, count}),
                 reader.floats("opacity", {count}), reader.file.metadata("order") == "layered"});
}

}  // namespace

splat::Camera View::camera(int size) const {
  return {size, size, static_cast<float>(size) * distance / side};
}

Tensor View::to_camera(const Tensor& vertices) const {
  const auto rows = vertices.unbind(-2);
  return at::stack({rows[0] - centre_x, centre_y - rows[1], distance - rows[2]}, -2);
}

Avatar read_avatar(const std::filesystem::path& path) {
  const CheckedFile reader{nn::SafetensorsFile(path)};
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
  const auto& [layout, rig, gaussians, view] = avatar;
  const GaussianTensors g = pack(gaussians);
  nn::Tensors tensors{
      {"rest", rig.rest},
      {"shapes", rig.shapes.to(at::kHalf)},
      {"joints", rig.joints},
      {"parents", at::tensor(rig.parents)},
      {"skin", rig.skin},
      {"rotations", rig.rotations},
      {"translations", rig.translations},
      {"triangles", g.triangles},
      {"triangle", g.triangle},
      {"centre", g.centre.to(at::kHalf)},
      {"axes", g.axes.to(at::kHalf)},
      {"colour", g.colour.to(at::kHalf)},
      {"opacity", g.opacity.to(at::kHalf)},
      {"view", at::tensor({view.centre_x, view.centre_y, view.side, view.distance})}};
  if (rig.joint_shapes.defined()) tensors["joint_shapes"] = rig.joint_shapes;
  if (rig.correctives.defined()) tensors["correctives"] = rig.correctives.to(at::kHalf);
  nn::write_safetensors(path, tensors,
                        {{"embodiedhead_avatar", kFormat},
                         {"layout", layout->name},
                         {"order", g.layered ? "layered" : "depth"}});
}

}  // namespace embodiedhead::head
