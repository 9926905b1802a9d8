#include "head/avatar.hpp"

#include "base/fail.hpp"
#include "base/files.hpp"
#include "head/checked_file.hpp"
#include "head/gaussian_tensors.hpp"

namespace embodiedhead::head {
namespace {

constexpr auto kFormat = "1";
constexpr std::uintmax_t kLargestAvatar = 512 * kMebibyte;
constexpr int64_t kMostGaussians = 2'000'000;
constexpr int64_t kMostTriangles = 4'000'000;
constexpr int64_t kMostJoints = 256;

void check_count(int64_t count, int64_t most, const char* what,
                 const std::filesystem::path& origin) {
  if (count > most) fail(ErrorKind::limit, "{}: has more than {} {}", origin.string(), most, what);
}

/// From the header alone, so that nothing large is read.
void check_counts(const nn::SafetensorsFile& file) {
  const auto rows = [&](const char* name) {
    return file.shape(name).empty() ? 0 : file.shape(name)[0];
  };
  check_gaussian_count(rows("triangle"), file.path());
  check_count(rows("triangles"), kMostTriangles, "triangles", file.path());
  check_count(rows("joints"), kMostJoints, "joints", file.path());
}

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
  return unpack({triangles, triangle, reader.floats("centre", {3, count}),
                 reader.floats("axes", {9, count}), reader.floats("colour", {3, count}),
                 reader.floats("opacity", {count}), reader.file.metadata("order") == "layered"});
}

View read_view(const CheckedFile& reader, const std::string& name) {
  const Tensor stored = reader.floats(name, {4});
  const auto view = elements(stored);
  if (view[2] <= 0 || view[3] <= 0) {
    bad_file(reader.file.path(), "the {}'s side and distance must be positive", name);
  }
  return {view[0], view[1], view[2], view[3]};
}

Tensor tensor_of(const View& view) {
  return at::tensor({view.centre_x, view.centre_y, view.side, view.distance});
}

}  // namespace

View View::around(const Tensor& vertices) {
  const auto [low, high] = vertices.aminmax(1);
  const Tensor middle = (low + high) / 2;
  return {middle[0].item<float>(), middle[1].item<float>(),
          1.25F * (high - low).max().item<float>(), 1};
}

splat::Camera View::camera(int width, int height) const {
  return {width, height, static_cast<float>(height) * distance / side};
}

View Avatar::framed(int width, int height) const {
  if (width >= height) return view;
  constexpr float kNarrowest = 0.8F;
  constexpr float kSway =
      0.08F;  // Of the side: how far the body's lower edge is kept out of sight.
  const float shape = static_cast<float>(width) / static_cast<float>(height);
  const float tall = view.side * std::max(1.0F, kNarrowest / shape);
  const float bottom = view.centre_y - view.side / 2;
  const float body_below = bottom - rig.rest[1].min().item<float>() - kSway * view.side;
  const float lower = std::clamp(body_below, 0.0F, 0.75F * (tall - view.side));
  return {view.centre_x, bottom - lower + tall / 2, tall, view.distance};
}

Tensor View::to_camera(const Tensor& vertices) const {
  const auto rows = vertices.unbind(-2);
  return at::stack({rows[0] - centre_x, centre_y - rows[1], distance - rows[2]}, -2);
}

void check_gaussian_count(int64_t count, const std::filesystem::path& origin) {
  check_count(count, kMostGaussians, "Gaussians", origin);
}

Avatar read_avatar(const std::filesystem::path& path) {
  const CheckedFile reader{nn::SafetensorsFile(path)};
  const auto format = reader.file.metadata("embodiedhead_avatar");
  if (format.empty()) bad_file(path, "is not an avatar");
  if (format != kFormat) bad_file(path, "has format {}, which needs a newer embodiedhead", format);
  check_size(std::filesystem::file_size(path), kLargestAvatar, path);
  check_counts(reader.file);
  Avatar avatar;
  avatar.layout = blaming(path, [&] { return &find_layout(reader.file.metadata("layout")); });
  avatar.rig = read_rig(reader, avatar.layout->size());
  avatar.gaussians = read_gaussians(reader, avatar.rig.rest.size(1));
  avatar.view = read_view(reader, "view");
  if (reader.file.contains("setting")) {
    avatar.setting = reader.file.read("setting", {-1}).to(at::kByte);
    avatar.setting_view = read_view(reader, "setting_view");
  }
  return avatar;
}

void write_avatar(const std::filesystem::path& path, const Avatar& avatar) {
  const auto& [layout, rig, gaussians, view, setting, setting_view] = avatar;
  const GaussianTensors g = pack(gaussians);
  nn::Tensors tensors{{"rest", rig.rest},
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
                      {"view", tensor_of(view)}};
  if (setting.defined())
    tensors.insert({{"setting", setting}, {"setting_view", tensor_of(setting_view)}});
  if (rig.joint_shapes.defined()) tensors["joint_shapes"] = rig.joint_shapes;
  if (rig.correctives.defined()) tensors["correctives"] = rig.correctives.to(at::kHalf);
  // What could not be opened again is not written.
  std::uintmax_t bytes = 0;
  for (const auto& [name, tensor] : tensors) {
    check_size(bytes += tensor.nbytes(), kLargestAvatar, path);
    if (!tensor.isfinite().all().item<bool>())
      cannot_write(path, std::format("the source gives {} values that are out of range", name));
  }
  nn::write_safetensors(path, tensors,
                        {{"embodiedhead_avatar", kFormat},
                         {"layout", layout->name},
                         {"order", g.layered ? "layered" : "depth"}});
}

}  // namespace embodiedhead::head
