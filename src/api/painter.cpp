#include "api/painter.hpp"

#include "base/fail.hpp"

namespace embodiedhead {
namespace {

head::Look look_for(const ConversationOptions& options) {
  head::Look look{options.size, options.height == 0 ? options.size : options.height};
  std::ranges::transform(options.background, look.background.begin(),
                         [](float level) { return level / 255; });
  if (options.pixels == Pixels::rgba) {
    look.format = splat::Format::rgba;
    look.background[3] = 0;
    return look;
  }
  if (options.pixels == Pixels::yuv420) {
    require(look.width % 2 == 0 && look.height % 2 == 0, "YUV needs even sides, not {}x{}",
            look.width, look.height);
    look.format = splat::Format::yuv420;
  }
  look.backdrop = options.backdrop;
  require(look.backdrop.empty() || std::ssize(look.backdrop) == 3 * look.width * look.height,
          "the backdrop needs three bytes for each of {}x{} pixels", look.width, look.height);
  return look;
}

}  // namespace

Painter::Painter(const head::Appearance& face, const ConversationOptions& options, Workers& workers,
                 Studio* studio)
    : values_(face.layout->size()), look_(look_for(options)), workers_(&workers), studio_(studio) {
  if (studio == nullptr) {
    renderer_ = face.renderer(look_.width, look_.height);
  } else {
    shared_renderer_ = studio->open(face, look_);
  }
}

void Painter::draw(std::span<Frame> frames) {
  for (const Frame& frame : frames) {
    require(std::ssize(frame.motion) == values_, "a frame needs {} motion values", values_);
  }
  if (studio_ != nullptr) draw_in_studio(frames);
  for (Frame& frame : frames) {
    if (studio_ == nullptr) draw_here(frame);
    frame.size = look_.width;
    frame.height = look_.height;
    frame.channels = static_cast<int>(frame.pixels.size()) / look_.width / look_.height;
  }
}

void Painter::draw_here(Frame& frame) {
  const auto pixels = pixels_.take();
  pixels->resize(splat::bytes_in(look_.format, {look_.width, look_.height}));
  {
    const std::scoped_lock lock(mutex_);
    renderer_->draw(frame.motion, {*pixels, look_.finish()}, *workers_);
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
