#include "head/flame.hpp"

#include "base/fail.hpp"

namespace embodiedhead::head {
namespace {

constexpr int64_t kVertices = 5023;
constexpr int64_t kIdentities = 300;
constexpr int64_t kExpressions = 100;
constexpr int64_t kMediaPipePoints = 478;

constexpr int64_t kJoints = 5;
constexpr int64_t kRoot = 0;
constexpr int64_t kNeck = 1;
constexpr int64_t kJaw = 2;
constexpr int64_t kLeftEye = 3;

CheckedFile open_flame(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) bad_file(path, "no such file; {}", kHowToGetFlame);
  if (path.extension() == ".pkl") bad_file(path, "convert it first, with scripts/convert_flame.py");
  CheckedFile reader{nn::SafetensorsFile(path)};
  if (reader.file.metadata("embodiedhead_flame") != "1") {
    bad_file(path, "is not a converted FLAME model; {}", kHowToGetFlame);
  }
  return reader;
}

}  // namespace

Tensor SurfacePoints::pose(const Rig& rig, const Tensor& motion) const {
  return (rig.only(corners.flatten()).pose(motion).unflatten(2, {-1, 3}) * weights).sum(3);
}

Flame::Flame(const std::filesystem::path& path)
    : reader_(open_flame(path)),
      mean_(reader_.floats("mean", {3, kVertices})),
      shapes_(reader_.floats("shapes", {kIdentities + kExpressions, 3, kVertices})),
      correctives_(reader_.floats("correctives", {9 * (kJoints - 1), 3, kVertices})),
      regressor_(reader_.floats("regressor", {kJoints, kVertices})),
      skin_(reader_.floats("skin", {kJoints, kVertices})),
      parents_(reader_.parents(kJoints)) {}

Rig Flame::rig(const Layout& layout, const Tensor& identity, const Tensor& offsets) const {
  require(layout.is_flame(), R"(FLAME cannot show the "{}" layout)", layout.name);
  require(identity.numel() <= kIdentities, "FLAME has only {} shape values", kIdentities);
  Rig rig{.rest = mean_ + at::tensordot(identity, shapes_.slice(0, 0, identity.numel()), 0, 0),
          .shapes = shapes_.narrow(0, kIdentities, layout.start("jaw")),
          .skin = skin_,
          .rotations = at::zeros({layout.size(), kJoints, 3}),
          .translations = at::zeros({layout.size(), kJoints, 3}),
          .parents = parents_,
          .correctives = correctives_};
  if (offsets.defined()) rig.rest += offsets;
  rig.joints = regressor_.mm(rig.rest.t());
  rig.joint_shapes = rig.shapes.matmul(regressor_.t()).mT().contiguous();

  const auto drive = [&](const Tensor& table, const char* group, int64_t joint, int64_t count) {
    if (!layout.has(group)) return;
    table.flatten(1)
        .narrow(0, layout.start(group), count)
        .narrow(1, 3 * joint, count)
        .fill_diagonal_(1);
  };
  // DualTalk's head turns at the neck, and the paper's as a whole.
  drive(rig.rotations, "rotation", layout.name == "dualtalk" ? kNeck : kRoot, 3);
  drive(rig.rotations, "jaw", kJaw, 3);
  drive(rig.rotations, "eyes", kLeftEye, 6);
  drive(rig.translations, "translation", kRoot, 3);
  return rig;
}

Tensor Flame::triangles() const { return reader_.indices("triangles", {-1, 3}, kVertices); }

void Flame::need(const std::string& tensor, const char* option, const char* source) const {
  if (reader_.file.contains(tensor)) return;
  bad_file(reader_.file.path(), "has no {}; convert FLAME again, adding {} {}", tensor, option,
           source);
}

Tensor Flame::mask(const std::string& name) const {
  need("masks." + name, "--masks", "FLAME_masks.pkl");
  return reader_.indices("masks." + name, {-1}, kVertices);
}

SurfacePoints Flame::points(const std::string& name, int64_t count) const {
  const Tensor corners = reader_.indices(name + ".corners", {count, 3}, kVertices);
  return {corners, reader_.floats(name + ".weights", corners.sizes())};
}

SurfacePoints Flame::inner_lips() const {
  if (reader_.file.contains("landmarks.corners")) {
    const SurfacePoints all = points("landmarks", 68);
    return {all.corners.slice(0, 62, 67, 4), all.weights.slice(0, 62, 67, 4)};
  }
  // Where the usual embedding puts them. Every FLAME version has the same mesh.
  return {at::tensor({3533, 3531, 0, 3509, 3504, 0}, at::kLong).view({2, 3}),
          at::tensor({0.978F, 0.022F, 0.0F}).expand({2, 3})};
}

Tensor Flame::mediapipe_indices() const {
  need("mediapipe.indices", "--mediapipe", "mediapipe_landmark_embedding.npz");
  return reader_.indices("mediapipe.indices", {-1}, kMediaPipePoints);
}

SurfacePoints Flame::mediapipe_points() const {
  return points("mediapipe", mediapipe_indices().size(0));
}

}  // namespace embodiedhead::head
