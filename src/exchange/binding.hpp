#pragma once

#include <filesystem>

#include "nn/tensor.hpp"

namespace embodiedhead::exchange {

/// Each triangle's coordinates, as `splat::Gaussians` defines them.
struct TriangleBases {
  /// `vertices` is [3, n], and `triangles` [count, 3].
  TriangleBases(const Tensor& vertices, const Tensor& triangles);

  /// [count, 3, 3]. Throws if the mesh, which is from `origin`, was too large to measure.
  [[nodiscard]] Tensor inverses(const std::filesystem::path& origin) const;

  Tensor origins;  ///< [count, 3, 1]
  Tensor axes;     ///< [count, 3, 3], as columns
};

/// Between `GaussianTensors::axes`, [9, count], and the columns of matrices, [count, 3, 3].
inline Tensor axes_as_rows(const Tensor& matrices) { return matrices.mT().flatten(1).t(); }
inline Tensor axes_as_matrices(const Tensor& rows) { return rows.t().unflatten(1, {3, 3}).mT(); }

}  // namespace embodiedhead::exchange
