#include "base/cuda_grid.cuh"
#include "splat/blending.hpp"
#include "splat/finishing.hpp"
#include "splat/grid_gradients.hpp"

namespace embodiedhead {

template void run_on_cuda(const splat::DrawFrames&, void*, const Allocate&);
template void run_on_cuda(const splat::DrawFramesBackward&, void*, const Allocate&);
template void run_on_cuda(const splat::FinishFrames&, void*, const Allocate&);

}  // namespace embodiedhead
