#include "data/gesture_bank.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/clock.hpp"
#include "base/fail.hpp"
#include "base/files.hpp"
#include "base/table.hpp"
#include "head/arkit.hpp"

namespace embodiedhead::data {
namespace {

using enum head::arkit::Value;
using head::arkit::kValues;

constexpr float kDegree = std::numbers::pi_v<float> / 180;
constexpr float kDriftFrames = 50;  // Anything slower is posture, not gesture.

float median(std::vector<float> values, const std::filesystem::path& origin, const char* what) {
  if (values.empty()) bad_file(origin, "holds no {}", what);
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Takes out jitter and posture, and scales the rest to turn the head by `spread` radians.
Track gestures_of(const Track& track, float jitter_frames, float spread) {
  const Track moving = smoothed(track, jitter_frames) - smoothed(track, kDriftFrames);
  const float own = std::sqrt(moving.middleRows<3>(headPitch).square().colwise().sum().mean());
  Track clip = Track::Zero(kValues, track.cols());
  clip.middleRows<6>(headPitch) = moving.middleRows<6>(headPitch) * std::min(spread / own, 2.0F);
  // The shoulders stay put, so the neck cannot carry a whole body's sway.
  clip.middleRows<3>(headX) = 0.004F * (clip.middleRows<3>(headX) / 0.006F).tanh();
  clip.middleRows<5>(browDownLeft) = moving.middleRows<5>(browDownLeft);
  clip.middleRows<2>(gazePitch) = 2 * kDegree * (moving.middleRows<2>(gazePitch) / 0.15F).tanh();
  return clip;
}

Track read_listener(const std::filesystem::path& path) {
  Table table(path);
  const Row header = table.header();
  std::vector<head::arkit::Pose> poses;
  double seconds = 0;
  while (const auto row = table.next()) {
    head::arkit::Pose& pose = poses.emplace_back();
    for (const auto& [name, value] : {std::pair{"head_x", headPitch},
                                      {"head_y", headYaw},
                                      {"head_z", headRoll},
                                      {"eye_x", gazePitch},
                                      {"eye_y", gazeYaw},
                                      {"blink", eyeBlinkLeft}}) {
      pose.at(value) = static_cast<float>(row->number(header.column(name)));
    }
    seconds = row->seconds(header.column("seconds"));
  }
  if (poses.size() < 2) bad_file(path, "holds no motion");
  const Track source = Track::Map(poses.front().data(), kValues, std::ssize(poses));
  Track track(kValues, std::max(2L, std::lround(seconds * kFrameRate)));
  for (Eigen::Index i = 0; i < track.cols(); ++i) {
    track.col(i) = at_frame(
        source, static_cast<double>(i * (source.cols() - 1)) / static_cast<double>(track.cols()));
  }
  return track;
}

/// The mean of the frames around each clip's deepest blink, made to shut fully.
std::vector<float> mean_blink(const std::vector<Track>& clips) {
  constexpr int kBefore = 2;
  constexpr int kFrames = 6;
  Eigen::ArrayXf sum = Eigen::ArrayXf::Constant(kFrames, 1e-9);
  for (const Track& clip : clips) {
    Eigen::Index peak = 0;
    clip.row(eyeBlinkLeft).maxCoeff(&peak);
    if (peak >= kBefore && peak - kBefore + kFrames <= clip.cols()) {
      sum += clip.row(eyeBlinkLeft).segment(peak - kBefore, kFrames).transpose();
    }
  }
  sum /= sum.maxCoeff();
  return {sum.begin(), sum.end()};
}

/// A nod and a smaller one after it, each as long as those in real meetings.
std::vector<float> nod_group(const std::filesystem::path& meetings, float depth) {
  Table table(meetings);
  const Row header = table.header();
  std::vector<float> lengths;
  while (const auto row = table.next()) {
    if (row->word(header.column("event")) != "nod") continue;
    lengths.push_back(static_cast<float>(row->seconds(header.column("end")) -
                                         row->seconds(header.column("start"))));
  }
  const float frames = std::round(median(lengths, meetings, "nods") * kFrameRate);
  std::vector<float> pitch;
  for (const float size : {1.0F, 0.45F}) {
    for (int i = 1; i <= static_cast<int>(frames); ++i) {
      const float phase = 2 * std::numbers::pi_v<float> * static_cast<float>(i) / frames;
      pitch.push_back(size * depth * (1 - std::cos(phase)) / 2);
    }
  }
  return pitch;
}

}  // namespace

GestureBank read_gesture_bank(const GestureConfig& config, const Folders& folders) {
  GestureBank bank;
  for (const auto& path : list_files(folders.prepared / config.talkers, ".csv")) {
    bank.talking.push_back(
        gestures_of(read_track(path, head::find_layout("arkit")), 2, 5.2F * kDegree));
  }
  if (bank.talking.empty()) bad_file(folders.prepared / config.talkers, "holds no tracked motion");

  const auto listeners = folders.data / config.listeners;
  std::vector<Track> clips;
  std::vector<float> swings;
  for (const auto& path : list_files(listeners, ".csv")) {
    const Track& clip = clips.emplace_back(read_listener(path));
    const auto named = [&](const char* word) {
      return path.filename().string().find(word) != std::string::npos;
    };
    if (named("accept")) {
      swings.push_back(clip.row(headPitch).maxCoeff() - clip.row(headPitch).minCoeff());
    } else if (named("neutral") || named("breathe")) {
      bank.attending.push_back(gestures_of(clip, 7, 2.4F * kDegree));
    }
  }
  if (bank.attending.empty()) bad_file(listeners, "holds no neutral or breathing clips");
  bank.blink = mean_blink(clips);
  constexpr float kUnacted = 0.3F;  // The clips are acted for a distant camera.
  bank.nod = nod_group(folders.prepared / config.meetings,
                       kUnacted * median(swings, listeners, "accepting clips"));
  return bank;
}

}  // namespace embodiedhead::data
