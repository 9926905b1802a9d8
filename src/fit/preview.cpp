#include "fit/preview.hpp"

#include "head/arkit.hpp"
#include "head/renderer.hpp"

namespace embodiedhead::fit {

cv::Mat3b preview(const std::shared_ptr<const head::Avatar>& avatar, int size) {
  using enum head::arkit::Value;
  const std::vector<std::vector<std::pair<head::arkit::Value, float>>> faces{
      {},
      {{jawOpen, 0.42}, {mouthUpperUpLeft, 0.25}, {mouthUpperUpRight, 0.25}},
      {{jawOpen, 0.16}, {mouthClose, 0.1}, {mouthPucker, 0.75}, {mouthFunnel, 0.3}},
      {{jawOpen, 0.17},
       {mouthUpperUpLeft, 0.45},
       {mouthUpperUpRight, 0.45},
       {mouthStretchLeft, 0.3},
       {mouthStretchRight, 0.3},
       {mouthLowerDownLeft, 0.15},
       {mouthLowerDownRight, 0.15}},
      {{eyeBlinkLeft, 1}, {eyeBlinkRight, 1}},
      {{mouthSmileLeft, 0.6},
       {mouthSmileRight, 0.6},
       {browInnerUp, 0.5},
       {browOuterUpLeft, 0.5},
       {browOuterUpRight, 0.5}},
      {{headYaw, -0.35}},
      {{headYaw, 0.35}}};
  constexpr int kAcross = 4;
  head::AvatarRenderer renderer(avatar, size, size);
  Workers no_workers(0);
  cv::Mat3b sheet(2 * size, kAcross * size);
  cv::Mat3b picture(size, size);
  for (int i = 0; i < std::ssize(faces); ++i) {
    head::arkit::Pose pose{};
    for (const auto& [value, amount] : faces[i]) pose.at(value) = amount;
    head::arkit::settle(pose);
    renderer.draw(pose,
                  {{picture.data, 3 * picture.total()}, {.background = {0.87, 0.89, 0.92, 1}}},
                  no_workers);
    picture.copyTo(sheet({i % kAcross * size, i / kAcross * size, size, size}));
  }
  return sheet;
}

}  // namespace embodiedhead::fit
