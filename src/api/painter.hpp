#pragma once

#include <embodiedhead/conversation.hpp>

#include "api/pool.hpp"
#include "api/studio.hpp"

namespace embodiedhead {

/// Gives frames their pictures. Any thread may use it.
class Painter {
 public:
  /// It draws in `studio` or, if that is null, on the calling thread and any idle `workers`. Both
  /// must outlive it.
  Painter(const head::Appearance& face, const ConversationOptions& options, Workers& workers,
          Studio* studio);

  void draw(std::span<Frame> frames);

 private:
  void draw_here(Frame& frame);
  void draw_in_studio(std::span<Frame> frames);

  int values_;
  head::Look look_;

  Workers* workers_;
  std::mutex mutex_;
  std::unique_ptr<head::Renderer> renderer_;
  Pool<std::vector<std::uint8_t>> pixels_;

  Studio* studio_;
  Studio::Renderer shared_renderer_;
};

}  // namespace embodiedhead
