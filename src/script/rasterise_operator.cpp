// The rasteriser as `torch.ops.embodiedhead.rasterise`, for TorchScript renderers to call.

#include <torch/library.h>

#include <embodiedhead/limits.hpp>

#include "head/rasterise.hpp"

namespace embodiedhead::script {
namespace {

void check_shape(const char* name, const Tensor& tensor, at::IntArrayRef shape) {
  TORCH_CHECK(has_shape(tensor.sizes(), shape) && tensor.numel() > 0, "rasterise: ", name,
              " should have shape ", shape, " but has ", tensor.sizes());
}

void check_indices(const char* name, const Tensor& indices, int64_t limit) {
  TORCH_CHECK(((indices >= 0) & (indices < limit)).all().item<bool>(), "rasterise: ", name,
              " has an index out of range");
}

Tensor rasterise(const Tensor& vertices, const Tensor& triangles, const Tensor& triangle,
                 const Tensor& centre, const Tensor& axes, const Tensor& colour,
                 const Tensor& opacity, int64_t size, double focal, bool layered) {
  const int64_t count = triangle.numel();
  const int64_t channels = std::cmp_equal(colour.size(0), splat::kFeatures) ? splat::kFeatures : 3;
  check_shape("vertices", vertices, {3, -1});
  check_shape("triangles", triangles, {-1, 3});
  check_shape("triangle", triangle, {count});
  check_shape("centre", centre, {3, count});
  check_shape("axes", axes, {9, count});
  check_shape("colour", colour, {channels, count});
  check_shape("opacity", opacity, {count});
  check_indices("triangles", triangles, vertices.size(1));
  check_indices("triangle", triangle, triangles.size(0));
  TORCH_CHECK(size >= 1 && size <= kLargestSize, "rasterise: size runs from 1 to ", kLargestSize);

  const auto side = static_cast<int>(size);
  return head::rasterise(vertices.unsqueeze(0),
                         {triangles, triangle, centre, axes, colour, opacity, layered},
                         {side, side, static_cast<float>(focal)})[0];
}

}  // namespace

TORCH_LIBRARY(embodiedhead, library) { library.def("rasterise", rasterise); }

}  // namespace embodiedhead::script
