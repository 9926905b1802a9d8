#include <algorithm>

#include "base/fail.hpp"
#include "data/zip_file.hpp"
#include "exchange/binding.hpp"
#include "exchange/exchange.hpp"
#include "exchange/glb.hpp"
#include "exchange/ply.hpp"
#include "head/arkit.hpp"
#include "head/gaussian_tensors.hpp"
#include "splat/maths.hpp"

namespace embodiedhead::exchange {
namespace {

namespace arkit = head::arkit;

constexpr float kFar = 8;  // Metres.

struct Mesh {
  Tensor points;  ///< [vertices, 3]
  Tensor shapes;  ///< [weights, vertices, 3]
  Tensor head;    ///< [vertices]: how much of the head's motion each follows
  Tensor pivot;   ///< [3]
};

std::string find_folder(const data::ZipFile& zip, const std::filesystem::path& path) {
  for (const std::filesystem::path name : zip.names()) {
    if (name.filename() == "skin.glb" && *name.begin() != "__MACOSX") {
      return name.has_parent_path() ? name.parent_path().string() + "/" : "";
    }
  }
  bad_file(path, "is not a LAM avatar: it has no skin.glb");
}

Mesh read_mesh(const Glb& glb, int64_t count, const std::string& origin) {
  const Json& mesh = glb.json().at("meshes").at(0);
  const Json& primitive = mesh.at("primitives").at(0);
  const Json& attributes = primitive.at("attributes");
  Mesh result{glb.read(attributes.at("POSITION"), count, 3), at::zeros({arkit::kWeights, count, 3}),
              at::zeros(count)};
  const std::vector<std::string> names = mesh.at("extras").at("targetNames");
  for (int weight = 0; weight < arkit::kWeights; ++weight) {
    const auto found = std::ranges::find(names, arkit::kNames.at(weight));
    if (found == names.end()) continue;
    result.shapes[weight] =
        glb.read(primitive.at("targets").at(found - names.begin()).at("POSITION"), count, 3);
  }

  const Json& skin = glb.json().at("skins").at(0);
  const Tensor joints = glb.read(attributes.at("JOINTS_0"), count, 4);
  Tensor weights = glb.read(attributes.at("WEIGHTS_0"), count, 4);
  weights /= weights.sum(1, /*keepdim=*/true).clamp_min(1e-6);
  const std::map<std::string, float> shares{{"head", 1}, {"neckUpper", 0.6F}, {"neckLower", 0.25F}};
  const auto joint_count = std::ssize(skin.at("joints"));
  for (int64_t joint = 0; joint < joint_count; ++joint) {
    const std::string name =
        glb.json().at("nodes").at(skin["joints"].at(joint).get<std::size_t>()).value("name", "");
    if (shares.contains(name))
      result.head += shares.at(name) * (weights * (joints == joint)).sum(1);
    if (name != "head") continue;
    // The inverse of its bind matrix, which is stored by columns.
    const Tensor columns =
        glb.read(skin.at("inverseBindMatrices"), joint_count, 16)[joint].view({4, 4});
    result.pivot = at::linalg_pinv(columns)[3].slice(0, 0, 3);
  }
  if (!result.pivot.defined()) bad_file(origin, "has no joint called head");
  return result;
}

/// Level with the eyes, as large as the shipped face, and never below the bust's lower edge.
head::View view_of(const Mesh& mesh) {
  constexpr float kSide = 0.34F;
  const Tensor lids =
      (mesh.shapes[arkit::eyeBlinkLeft] + mesh.shapes[arkit::eyeBlinkRight]).norm(2, 1) + 1e-12;
  const Tensor eyes = lids.matmul(mesh.points) / lids.sum();
  const float lowest = mesh.points.select(1, 1).min().item<float>() + 0.035F;
  return {eyes[0].item<float>(), std::max(eyes[1].item<float>() - 0.02F, lowest + kSide / 2), kSide,
          1.44F};
}

}  // namespace

head::Avatar import_lam(const std::filesystem::path& zip) {
  const data::ZipFile archive(zip, "zip file");
  const std::string folder = find_folder(archive, zip);
  const Ply ply(archive.read(folder + "offset.ply"), archive.origin("offset.ply"));
  Mesh mesh;
  try {
    const std::string origin = archive.origin("skin.glb");
    mesh = read_mesh(Glb(archive.read(folder + "skin.glb"), origin), ply.size(), origin);
  } catch (const Json::exception& error) {
    bad_file(archive.origin("skin.glb"), "is not LAM's mesh: {}", cause_of(error));
  }
  const Tensor kept = (ply.opacities() > splat::kFaintest).nonzero().squeeze(1);
  const int64_t count = kept.size(0);
  if (count == 0) bad_file(zip, "has no visible Gaussian");

  // LAM's Gaussians follow a vertex, and never stretch. So each one's triangle joins its vertex to
  // two far points, of the body or of the head, and keeps its shape whatever the vertex does.
  const Tensor far = (mesh.pivot + kFar * at::eye(2, 3)).repeat({2, 1});
  const Tensor share = at::cat({mesh.head.index({kept}), at::tensor({0.0F, 0.0F, 1.0F, 1.0F})});
  head::Avatar avatar{.layout = &head::find_layout("arkit"), .view = view_of(mesh)};
  avatar.rig = {
      .rest = at::cat({(mesh.points + ply.centres()).index({kept}), far}).t().contiguous(),
      .shapes = at::constant_pad_nd(mesh.shapes.index_select(1, kept).mT(), {0, 4}).contiguous()};
  head::attach_head(avatar.rig, mesh.pivot, share);

  const Tensor first_far = count + 2 * (share.slice(0, 0, count) > 0.5);
  const Tensor triangles = at::stack({at::arange(count), first_far, first_far + 1}, 1);
  const Tensor axes =
      TriangleBases(avatar.rig.rest, triangles).inverses(zip).bmm(ply.axes().index({kept}));
  avatar.gaussians = head::unpack(
      {triangles, at::arange(count), at::zeros({3, count}), axes_as_rows(axes),
       ply.numbered("f_dc", 3).index({kept}).t().clamp(0, 1), ply.opacities().index({kept})});
  return avatar;
}

}  // namespace embodiedhead::exchange
