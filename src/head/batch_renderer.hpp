#pragma once

#include <memory>

#include "head/avatar.hpp"
#include "head/look.hpp"
#include "nn/lane.hpp"

namespace embodiedhead::head {

/// The third stage, on a GPU: one face at one size, for any number of conversations.
class BatchRenderer {
 public:
  BatchRenderer() = default;
  BatchRenderer(const BatchRenderer&) = delete;
  BatchRenderer& operator=(const BatchRenderer&) = delete;
  virtual ~BatchRenderer() = default;

  [[nodiscard]] virtual int64_t most_frames() const = 0;
  /// `motion` [frames, values] to each frame's bytes, both in host memory. Call it on the lane's
  /// thread. Several lanes may draw at once.
  virtual std::vector<Tensor> draw(const Tensor& motion, nn::Lane& lane) = 0;
};

std::unique_ptr<BatchRenderer> batch_renderer_of(std::shared_ptr<const Avatar> avatar,
                                                 const Look& look, at::Device device);

}  // namespace embodiedhead::head
