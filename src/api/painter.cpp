#include "api/painter.hpp"

#include "base/fail.hpp"

namespace embodiedhead {
namespace {

splat::Finish finish_for(const ConversationOptions& options) {
  splat::Finish finish;
  if (options.pixels == Pixels::rgba) finish = {splat::Format::rgba, {}};
  if (options.pixels == Pixels::yuv420) {
    require(options.size % 2 == 0, "YUV needs an even size, not {}", options.size);
    finish.format = splat::Format::yuv420;
  }
  std::ranges::transform(options.background, finish.background.begin(),
                         [](float level) { return level / 255; });
  return finish;
}

}  // namespace

Painter::Painter(const head::Appearance& face, const ConversationOptions& options, Workers& workers,
                 Studio* studio)
    : values_(face.layout->size()),
      size_(options.size),
      finish_(finish_for(options)),
      workers_(&workers),
      studio_(studio) {
  if (studio == nullptr) {
    renderer_ = face.renderer(size_);
  } else {
    shared_renderer_ = studio->open(face, size_, finish_);
  }
}

void Painter::draw(std::span<Frame> frames) {
  for (const Frame& frame : frames) {
    require(std::ssize(frame.motion) == values_, "a frame needs {} motion values", values_);
  }
  if (studio_ != nullptr) draw_in_studio(frames);
  for (Frame& frame : frames) {
    if (studio_ == nullptr) draw_here(frame);
    frame.size = size_;
    frame.channels = static_cast<int>(frame.pixels.size()) / size_ / size_;
  }
}

void Painter::draw_here(Frame& frame) {
  const auto pixels = pixels_.take();
  pixels->resize(splat::bytes_in(finish_.format, {size_, size_}));
  {
    const std::scoped_lock lock(mutex_);
    renderer_->draw(frame.motion, {*pixels, finish_}, *workers_);
  }
  frame.pixels = *pixels;
  frame.pixel_owner = pixels;
}

void Painter::draw_in_studio(std::span<Frame> frames) {
  std::vector<std::span<const float>> motion(frames.size());
  std::ranges::transform(frames, motion.begin(), &Frame::motion);
  const auto pictures = studio_->draw(shared_renderer_, motion);
  for (std::size_t i = 0; i < frames.size(); ++i) {
    frames[i].pixels = elements<std::uint8_t>(pictures[i]);
    frames[i].pixel_owner = std::make_shared<Tensor>(pictures[i]);
  }
}

}  // namespace embodiedhead
