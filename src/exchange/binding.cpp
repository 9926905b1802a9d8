#include "exchange/binding.hpp"

#include "base/fail.hpp"
#include "splat/maths.hpp"

namespace embodiedhead::exchange {

TriangleBases::TriangleBases(const Tensor& vertices, const Tensor& triangles) {
  const Tensor points = vertices.contiguous();
  const Tensor corners = triangles.to(at::kInt).contiguous();
  const Tensor bases = at::empty({corners.size(0), 4, 3});
  for (int64_t i = 0; i < corners.size(0); ++i) {
    const auto own = elements<std::int32_t>(corners).subspan(3 * i);
    static_cast<splat::Basis*>(bases.data_ptr())[i] =
        splat::triangle_basis(elements(points), {own[0], own[1], own[2]});
  }
  origins = bases.slice(1, 0, 1).mT();
  axes = bases.slice(1, 1).mT();
}

Tensor TriangleBases::inverses(const std::filesystem::path& origin) const {
  if (!axes.isfinite().all().item<bool>()) bad_file(origin, "its mesh is out of range");
  return at::linalg_pinv(axes);
}

}  // namespace embodiedhead::exchange
