#include "nn/runtime.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <omp.h>

#include "nn/packed.hpp"

namespace embodiedhead::nn {

at::ScalarType fastest_precision() { return cpu_multiplies_bf16() ? at::kBFloat16 : at::kFloat; }

at::Generator seeded_generator(std::uint64_t seed) { return at::detail::createCPUGenerator(seed); }

// Asking ATen first makes it do its once-per-thread set-up, which would undo the limit later.
ThreadLimit::ThreadLimit(int threads) : previous_(at::get_num_threads()) {
  omp_set_num_threads(threads);
}

ThreadLimit::~ThreadLimit() { omp_set_num_threads(previous_); }

}  // namespace embodiedhead::nn
