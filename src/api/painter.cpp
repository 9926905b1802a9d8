#include "api/painter.hpp"

#include "base/fail.hpp"

namespace embodiedhead {

Painter::Painter(const head::Appearance& face, const ConversationOptions& options)
    : values_(face.layout->size()), size_(options.size), renderer_(face.renderer(options.size)) {
  if (options.pixels == Pixels::rgba) blank_ = {.channels = 4, .background = {}};
  std::ranges::transform(options.background, blank_.background.begin(),
                         [](float level) { return level / 255; });
}

void Painter::draw(Frame& frame, Workers& workers) {
  require(std::ssize(frame.motion) == values_, "a frame needs {} motion values", values_);
  splat::Picture picture = blank_;
  const auto pixels = pixels_.take();
  pixels->resize(static_cast<std::size_t>(size_) * size_ * picture.channels);
  picture.pixels = *pixels;
  {
    const std::scoped_lock lock(mutex_);
    renderer_->draw(frame.motion, picture, workers);
  }
  frame.pixels = *pixels;
  frame.size = size_;
  frame.channels = picture.channels;
  frame.pixel_owner = pixels;
}

}  // namespace embodiedhead
