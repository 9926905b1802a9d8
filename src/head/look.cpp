#include "head/look.hpp"

#include "nn/launch.hpp"
#include "splat/finishing.hpp"

namespace embodiedhead::head {

DeviceFinish::DeviceFinish(const Look& look, at::Device device) : finish(look.finish()) {
  if (look.backdrop.empty()) return;
  backdrop = at::tensor(look.backdrop).to(device);
  finish.backdrop = backdrop.const_data_ptr<std::uint8_t>();
}

Tensor finish_frames(const Tensor& planes, const splat::Finish& finish) {
  const Tensor dense = planes.contiguous();
  const splat::Camera camera{size_of(planes, 3), size_of(planes, 2)};
  const auto bytes = static_cast<int64_t>(splat::bytes_in(finish.format, camera));
  Tensor pixels = at::empty({planes.size(0), bytes}, planes.options().dtype(at::kByte));
  nn::launch(planes.device(), splat::FinishFrames{dense.const_data_ptr<float>(), size_of(planes, 0),
                                                  camera, finish, pixels.data_ptr<std::uint8_t>()});
  return pixels;
}

}  // namespace embodiedhead::head
