#pragma once

#include <embodiedhead/conversation.hpp>

#include "api/pool.hpp"
#include "head/renderer.hpp"

namespace embodiedhead {

/// Gives frames their pictures. Any thread may use it.
class Painter {
 public:
  Painter(const head::Appearance& face, const ConversationOptions& options);

  void draw(Frame& frame, Workers& workers);

 private:
  int values_;
  int size_;
  splat::Picture blank_;
  std::mutex mutex_;
  std::unique_ptr<head::Renderer> renderer_;
  Pool<std::vector<std::uint8_t>> pixels_;
};

}  // namespace embodiedhead
