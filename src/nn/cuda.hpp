#pragma once

#include <c10/core/Device.h>

#include <functional>
#include <memory>
#include <string>

/// All that needs CUDA's own headers. It is linked only if `kBuilt`, so call it under
/// `if constexpr`.
namespace embodiedhead::nn::cuda {

inline constexpr bool kBuilt = EMBODIEDHEAD_CUDA;

/// This thread's cudaStream_t on the current device.
void* current_stream();

/// Queues a copy between pinned memory and the device. LibTorch's would make the pinned buffer mark
/// this stream when freed, from any thread, which spoils a capture that happens to be under way.
void copy(void* to, const void* from, std::size_t bytes);

std::string card_name(c10::Device device);
/// The newest CUDA that the driver runs, such as "13.0".
std::string driver_version();

/// Records `work` as a CUDA graph, and gives a function that queues it again. The tensors that
/// `work` makes keep their addresses, but last only until another graph of that stream runs.
using Record = std::function<std::function<void()>(const std::function<void()>& work)>;

/// Gives this thread a stream that nothing else uses, for as long as the result lives.
Record open_stream(c10::Device device);

}  // namespace embodiedhead::nn::cuda
