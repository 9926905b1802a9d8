#include "head/batch_renderer.hpp"

#include <map>
#include <mutex>

#include "head/grid_rasteriser.hpp"

namespace embodiedhead::head {
namespace {

// These keep a batch to a few milliseconds, and a few hundred megabytes.
constexpr int64_t kMostPixels = int64_t{16} * 512 * 512;
constexpr int64_t kMostGaussians = 2'000'000;

class AvatarBatches final : public BatchRenderer {
 public:
  AvatarBatches(std::shared_ptr<const Avatar> avatar, const Look& look, at::Device device)
      : avatar_(std::move(avatar)),
        pixels_(int64_t{look.width} * look.height),
        view_(avatar_->framed(look.width, look.height)),
        finish_(look, device),
        rig_(avatar_->rig.to(device)),
        rasteriser_(pack(avatar_->gaussians), view_.camera(look.width, look.height), device),
        room_(rasteriser_.likely_room()) {
    nn::synchronise(device);  // Lanes do not wait for this thread's stream.
  }

  [[nodiscard]] int64_t most_frames() const override {
    const auto gaussians = static_cast<int64_t>(avatar_->gaussians.size());
    return nn::batch_within(std::min(kMostPixels / pixels_, kMostGaussians / gaussians));
  }

  std::vector<Tensor> draw(const Tensor& motion, nn::Lane& lane) override {
    const int64_t batch = nn::batch_holding(motion.size(0));
    while (true) {
      Slot& slot = ready(lane, batch);
      const auto& results = (*slot.recording)(motion);
      auto pictures = results[0].narrow(0, 0, motion.size(0)).unbind();
      pictures.push_back(results[1]);
      pictures = lane.fetch(pictures);
      const auto needed = pictures.back().item<int64_t>();
      pictures.pop_back();
      if (needed <= batch * slot.room) return pictures;
      // A third to spare, so that a moving head seldom overflows again.
      const std::scoped_lock lock(mutex_);
      room_ = std::max(room_, needed / batch * 4 / 3 + 1);
    }
  }

 private:
  struct Slot {
    int64_t room = 0;
    std::unique_ptr<nn::Recording> recording;
  };

  Slot& ready(nn::Lane& lane, int64_t batch) {
    std::unique_lock lock(mutex_);
    Slot& slot = slots_[{&lane, batch}];
    const int64_t room = room_;
    lock.unlock();
    if (slot.room == room) return slot;
    const auto work = [this, room](const Tensor& motion) {
      const auto drawn = rasteriser_.draw(view_.to_camera(rig_.pose(motion)), room);
      return std::vector{finish_frames(drawn.planes, finish_.finish), drawn.needed};
    };
    const std::array<int64_t, 2> shape{batch, avatar_->layout->size()};
    slot = {room, std::make_unique<nn::Recording>(lane, shape, work)};
    return slot;
  }

  std::shared_ptr<const Avatar> avatar_;
  int64_t pixels_;
  View view_;
  DeviceFinish finish_;
  Rig rig_;
  GridRasteriser rasteriser_;
  std::mutex mutex_;
  int64_t room_;
  std::map<std::pair<const nn::Lane*, int64_t>, Slot> slots_;
};

}  // namespace

std::unique_ptr<BatchRenderer> batch_renderer_of(std::shared_ptr<const Avatar> avatar,
                                                 const Look& look, at::Device device) {
  return std::make_unique<AvatarBatches>(std::move(avatar), look, device);
}

}  // namespace embodiedhead::head
