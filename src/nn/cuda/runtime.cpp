#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

#include <format>
#include <map>
#include <mutex>

#include "nn/cuda.hpp"

namespace embodiedhead::nn::cuda {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

void check(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // Clears it, or the next launch would report it.
    C10_THROW_ERROR(OutOfMemoryError, cudaGetErrorString(status));
  }
  C10_CUDA_CHECK(status);
}

/// LibTorch's own streams are shared, and a capture would take in other threads' work. These are
/// reused, never destroyed, since the allocator and cuBLAS keep memory for each stream that they
/// meet.
class OwnStream {
 public:
  explicit OwnStream(c10::DeviceIndex device) : device_(device) {
    c10::cuda::set_device(device);
    const std::scoped_lock lock(spares().mutex);
    if (const auto spare = spares().streams.extract(device)) {
      stream_ = spare.mapped();
    } else {
      // Work on the default stream would spoil a blocking stream's capture.
      check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    }
    c10::cuda::setCurrentCUDAStream(c10::cuda::getStreamFromExternal(stream_, device));
  }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;

  ~OwnStream() {
    // The allocator counts a use of the pool at each capture.
    for (; captures_ > 0; --captures_) allocator::releasePool(device_, pool_);
    const std::scoped_lock lock(spares().mutex);
    spares().streams.emplace(device_, stream_);
  }

  // at::cuda::CUDAGraph would also take over the default random generator, which is the host's.
  std::function<void()> record(const std::function<void()>& work) {
    allocator::beginAllocateToPool(device_, pool_,
                                   [this](cudaStream_t stream) { return stream == stream_; });
    ++captures_;
    std::exception_ptr error;
    try {
      // In this mode, other threads may go on allocating and waiting.
      check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal));
      work();
    } catch (...) {
      error = std::current_exception();
    }
    cudaGraph_t graph = nullptr;
    const cudaError_t ended = cudaStreamEndCapture(stream_, &graph);
    const std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> owner(graph, cudaGraphDestroy);
    allocator::endAllocateToPool(device_, pool_);
    if (error) {
      cudaGetLastError();
      std::rethrow_exception(error);
    }
    check(ended);

    cudaGraphExec_t made = nullptr;
    check(cudaGraphInstantiate(&made, graph));
    return [ready = std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy), stream = stream_] {
      check(cudaGraphLaunch(ready.get(), stream));
    };
  }

 private:
  struct Spares {
    std::mutex mutex;
    std::multimap<c10::DeviceIndex, cudaStream_t> streams;
  };
  /// Never freed, since an engine may itself be static.
  static Spares& spares() {
    static auto* const all = new Spares;
    return *all;
  }

  c10::DeviceIndex device_;
  cudaStream_t stream_ = nullptr;
  /// Its graphs run one at a time, so they share their working memory.
  c10::MempoolId_t pool_ = at::cuda::graph_pool_handle();
  int captures_ = 0;
};

}  // namespace

void* current_stream() { return c10::cuda::getCurrentCUDAStream().stream(); }

void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, c10::cuda::getCurrentCUDAStream()));
}

std::string card_name(c10::Device device) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device.index()));
  return properties.name;
}

std::string driver_version() {
  int version = 0;
  check(cudaDriverGetVersion(&version));
  return std::format("{}.{}", version / 1000, version % 1000 / 10);
}

Record open_stream(c10::Device device) {
  return [stream = std::make_shared<OwnStream>(device.index())](const std::function<void()>& work) {
    return stream->record(work);
  };
}

}  // namespace embodiedhead::nn::cuda
