#include <array>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "data/numpy.hpp"
#include "exchange/binding.hpp"
#include "exchange/exchange.hpp"
#include "exchange/ply.hpp"
#include "head/gaussian_tensors.hpp"

namespace embodiedhead::exchange {
namespace {

constexpr int64_t kFlameVertices = 5023;
constexpr int64_t kColumns = 15;  // The teeth are eight rows of this many vertices.
constexpr int64_t kTeethVertices = 8 * kColumns;

constexpr std::array<int64_t, kColumns> kUpperLip{1713, 1715, 1716, 1735, 1696, 1694, 1657, 3543,
                                                  2774, 2811, 2813, 2850, 2833, 2832, 2830};
constexpr std::array<int64_t, kColumns> kLowerLip{1576, 1577, 1773, 1774, 1795, 1802, 1865, 3503,
                                                  2948, 2905, 2898, 2881, 2880, 2713, 2712};

/// The quads between two rows. Their corners are a and b on the first, and c and d on the second.
struct Strip {
  int first, second;
  std::string_view right_half, left_half;
};
constexpr std::array<Strip, 6> kStrips{{{0, 30, "adcabd", "abcbdc"},
                                        {60, 75, "acdadb", "acbbcd"},
                                        {75, 30, "acbbcd", "acdadb"},
                                        {45, 15, "abcbdc", "adcabd"},
                                        {90, 105, "adcabd", "abcbdc"},
                                        {105, 45, "abcbdc", "adcabd"}}};

Tensor teeth_triangles() {
  std::vector<int64_t> corners;
  for (const Strip& strip : kStrips) {
    for (int i = 0; i + 1 < kColumns; ++i) {
      for (const char corner : i < kColumns / 2 ? strip.right_half : strip.left_half) {
        corners.push_back(kFlameVertices + (corner < 'c' ? strip.first : strip.second) + i +
                          (corner - 'a') % 2);
      }
    }
  }
  return at::tensor(corners).view({-1, 3});
}

/// `mean` and `person` are FLAME's vertices before and after the identity, [3, n].
void add_teeth(head::Rig& rig, const Tensor& mean, const Tensor& person, const Tensor& offsets) {
  const auto lip = [](const Tensor& vertices, const auto& ring) {
    return vertices.index_select(1, at::tensor(at::IntArrayRef(ring)));
  };
  const auto between = [&](const Tensor& vertices) {
    return (lip(vertices, kUpperLip) + lip(vertices, kLowerLip)) / 2;
  };
  const Tensor gap = (lip(mean, kUpperLip) - lip(mean, kLowerLip)).norm(2, 0).mean();
  Tensor middle = between(mean);
  middle[1].fill_(middle[1].mean());
  const Tensor up =
      at::tensor({2.1F, -2.1F, 0.1F, -0.1F, 2.1F, 0.1F, -2.1F, -0.1F}).repeat_interleave(kColumns);
  const Tensor out = at::tensor({0.0F, -0.4F, 0.0F, -0.4F, -1.0F, -1.0F, -1.4F, -1.4F})
                         .repeat_interleave(kColumns);
  const Tensor teeth =
      (middle + between(person - mean)).repeat({1, 8}) + gap * at::stack({0 * up, up, out - 1.5});

  rig.rest = at::cat({rig.rest, teeth + offsets}, 1);
  for (Tensor* tensor : {&rig.shapes, &rig.correctives, &rig.skin})
    *tensor = at::constant_pad_nd(*tensor, {0, kTeethVertices});
  constexpr int kNeck = 1;
  constexpr int kJaw = 2;
  rig.skin[kNeck].slice(0, kFlameVertices) = up > 0;
  rig.skin[kJaw].slice(0, kFlameVertices) = up < 0;
}

/// Seen from straight ahead, where only the harmonics of z alone are not zero.
Tensor frontal_colours(const Ply& ply) {
  Tensor colours = 0.5 + kHarmonic0 * ply.numbered("f_dc", 3);
  int each = 0;
  while (ply.has(std::format("f_rest_{}", 3 * each + 2))) ++each;
  for (const auto& [index, basis] :
       {std::pair{1, -0.48860251F}, {5, 0.63078314F}, {11, -0.74635266F}}) {
    if (index >= each) break;
    colours += basis * ply.numbered("f_rest", 3 * each).unflatten(1, {3, each}).select(2, index);
  }
  return colours.clamp_min(0);
}

/// GaussianAvatars' own coordinates for each triangle, about its centroid.
Tensor their_axes(const Tensor& ours) {
  const auto unit = [](const Tensor& vectors) {
    return vectors / vectors.norm(2, 1, true).clamp_min(1e-20);
  };
  const auto edges = ours.unbind(2);
  const Tensor along = unit(edges[0]);
  const Tensor normal = unit(at::linalg_cross(along, edges[1]));
  const Tensor across = at::linalg_cross(along, normal);
  const Tensor size = (edges[0].norm(2, 1) + (across * edges[1]).sum(1).abs()) / 2;
  return size.view({-1, 1, 1}) * at::stack({along, normal, across}, 2);
}

}  // namespace

head::Avatar import_gaussian_avatar(const std::filesystem::path& folder, const head::Flame& flame,
                                    const head::Layout& layout) {
  const auto points = folder / "point_cloud.ply";
  const auto parameters = folder / "flame_param.npz";
  const Ply ply(read_bytes(points), points);
  auto stored = data::read_npz(parameters, std::array<std::string, 2>{"shape", "static_offset"});
  if (!stored.contains("shape")) bad_file(parameters, "has no shape");
  stored.try_emplace("static_offset", at::zeros({kFlameVertices + kTeethVertices, 3}));
  if (stored["static_offset"].numel() != 3 * (kFlameVertices + kTeethVertices)) {
    bad_file(parameters, "static_offset should have 5143 vertices");
  }
  const auto offsets = stored["static_offset"].view({-1, 3}).t().split(kFlameVertices, 1);
  const Tensor identity = stored["shape"].flatten();
  head::Avatar avatar{.layout = &layout, .rig = flame.rig(layout, identity, offsets[0])};
  add_teeth(avatar.rig, flame.rig(layout).rest, avatar.rig.rest - offsets[0], offsets[1]);
  avatar.view = head::View::around(avatar.rig.rest);

  const Tensor triangles = at::cat({flame.triangles(), teeth_triangles()});
  const Tensor bound = ply.numbered("binding", 1).squeeze(1);
  if (!((bound >= 0) & (bound < triangles.size(0))).all().item<bool>())
    bad_file(points, "binding_0 has an index out of range");
  const Tensor triangle = bound.to(at::kLong);
  const TriangleBases ours(avatar.rig.rest, triangles);
  const Tensor change = ours.inverses(parameters).bmm(their_axes(ours.axes)).index({triangle});
  const Tensor centre =
      change.bmm(ply.centres().unsqueeze(2)).squeeze(2) + at::tensor({1.0F, 1.0F, 0.0F}) / 3;
  avatar.gaussians =
      head::unpack({triangles, triangle, centre.t(), axes_as_rows(change.bmm(ply.axes())),
                    frontal_colours(ply).t(), ply.opacities()});
  return avatar;
}

}  // namespace embodiedhead::exchange
