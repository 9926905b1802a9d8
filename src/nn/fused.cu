#include "base/cuda_grid.cuh"
#include "nn/fused.hpp"

namespace embodiedhead {

template void run_on_cuda(const nn::Modulate&, void*, const Allocate&);
template void run_on_cuda(const nn::Rotate&, void*, const Allocate&);

}  // namespace embodiedhead
