#include "nn/runtime.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <omp.h>

#include <regex>

#include "base/fail.hpp"
#include "nn/packed.hpp"

namespace embodiedhead::nn {

Placement fastest_on(at::Device device) {
  return {device.is_cpu() && cpu_multiplies_bf16() ? at::kBFloat16 : at::kFloat, device};
}

bool has_gpu() { return at::hasCUDA(); }

at::Device find_device(const std::string& name) {
  if (name == "cpu" || name == "auto") return at::kCPU;
  require(std::regex_match(name, std::regex(R"(cuda(:(0|[1-9]\d?))?)")),
          R"(the device must be auto, cpu, cuda or cuda:N, not "{}")", name);
  require(has_gpu(), "{}: no NVIDIA GPU was found, or LibTorch was built without CUDA", name);
  const at::Device device(name);
  require(std::cmp_less(+device.index(), at::getNumGPUs()), "{}: there are only {} GPUs", name,
          at::getNumGPUs());
  return device;
}

at::Generator seeded_generator(std::uint64_t seed) { return at::detail::createCPUGenerator(seed); }

// Asking ATen first makes it do its once-per-thread set-up, which would undo the limit later.
ThreadLimit::ThreadLimit(int threads) : previous_(at::get_num_threads()) {
  omp_set_num_threads(threads);
}

ThreadLimit::~ThreadLimit() { omp_set_num_threads(previous_); }

}  // namespace embodiedhead::nn
