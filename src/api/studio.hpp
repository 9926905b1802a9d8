#pragma once

#include <map>

#include "base/batcher.hpp"
#include "head/renderer.hpp"

namespace embodiedhead {

/// Draws every conversation's pictures on a GPU, in batches. Any thread may use it.
class Studio {
 public:
  using Renderer = std::shared_ptr<head::BatchRenderer>;

  explicit Studio(at::Device device);

  /// Conversations that look alike share a renderer. A new one takes all its memory now, so a full
  /// GPU refuses the newcomer rather than fail a frame later.
  Renderer open(const head::Appearance& face, const head::Look& look);

  /// Each frame's bytes. The first is due now, and each of the rest a frame later.
  std::vector<Tensor> draw(const Renderer& renderer,
                           std::span<const std::span<const float>> motion);

 private:
  struct Request {
    Renderer renderer;
    std::vector<float> motion;
  };

  std::mutex mutex_;
  std::map<std::pair<const void*, head::Look>, std::weak_ptr<head::BatchRenderer>> renderers_;
  std::unique_ptr<Batcher<Request, Tensor>> batcher_;
  /// Two, so that one draws while the other's pictures are copied down. Last, so they stop first.
  std::array<nn::Lane, 2> lanes_;
};

}  // namespace embodiedhead
