#include "exchange/binding.hpp"
#include "exchange/exchange.hpp"
#include "exchange/ply.hpp"
#include "head/gaussian_tensors.hpp"

namespace embodiedhead::exchange {

void export_ply(const std::filesystem::path& path, const head::Avatar& avatar) {
  const head::GaussianTensors g = head::pack(avatar.gaussians);
  const TriangleBases bases(avatar.rig.rest * at::tensor({1, -1, -1}).unsqueeze(1),
                            g.triangles.index({g.triangle}));
  write_ply(path, bases.origins.baddbmm(bases.axes, g.centre.t().unsqueeze(2)).squeeze(2),
            bases.axes.bmm(axes_as_matrices(g.axes)), g.colour.t(), g.opacity);
}

}  // namespace embodiedhead::exchange
