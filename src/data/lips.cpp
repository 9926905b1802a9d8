#include "data/lips.hpp"

#include <Eigen/Core>

#include <algorithm>
#include <map>

#include "base/clock.hpp"
#include "base/curves.hpp"
#include "base/fail.hpp"
#include "base/table.hpp"

namespace embodiedhead::data {
namespace {

using enum head::arkit::Value;
using head::arkit::Pose;

// How far each of the rig's shapes parts the lips at weight 1.
constexpr float kJawGap = 0.36F;
constexpr float kFunnelGap = 0.09F;
constexpr float kLowerDownGap = 0.08F;
constexpr float kUpperUpGap = 0.06F;

struct Viseme {
  float gap;    ///< Between the lips, as it should look.
  float jaw;    ///< As jawOpen.
  float round;  ///< From -1, spread, to 1, pursed.
  float teeth;  ///< How much the upper lip lifts.
  float hold;   ///< How firmly the gap resists its neighbours.
  float shape;  ///< How firmly the rounding does.
  /// Where the sound's second half goes, in a diphthong.
  const char* glide = nullptr;
};

const std::map<std::string, Viseme, std::less<>>& visemes() {
  static const std::map<std::string, Viseme, std::less<>> table{
      {"aa", {0.160, 0.42, 0.0, 0.35, 1, 0.7}},
      {"ae", {0.150, 0.37, -0.5, 0.5, 1, 1}},
      {"ah", {0.105, 0.27, 0.0, 0.3, 0.7, 0.3}},
      {"ao", {0.100, 0.32, 0.6, 0.1, 1, 1}},
      {"aw", {0.150, 0.39, -0.1, 0.35, 1, 0.8, "uh"}},
      {"ay", {0.165, 0.42, -0.1, 0.4, 1, 0.8, "ih"}},
      {"eh", {0.135, 0.32, -0.35, 0.5, 1, 0.7}},
      {"er", {0.065, 0.19, 0.4, 0.3, 1, 0.8}},
      {"ey", {0.140, 0.31, -0.6, 0.6, 1, 1, "iy"}},
      {"ih", {0.095, 0.22, -0.35, 0.45, 0.7, 0.5}},
      {"iy", {0.100, 0.19, -0.8, 0.65, 1, 1.2}},
      {"ow", {0.095, 0.30, 0.7, 0.05, 1, 1.5, "uw"}},
      {"oy", {0.090, 0.30, 0.75, 0.1, 1, 1.5, "ih"}},
      {"uh", {0.065, 0.21, 0.6, 0.1, 1, 1}},
      {"uw", {0.045, 0.16, 1.0, 0.0, 1.5, 2}},
      {"b", {0.020, 0.12, 0.0, 0.0, 0.8, 0.1}},
      {"p", {0.020, 0.12, 0.0, 0.0, 0.8, 0.1}},
      {"m", {0.020, 0.12, 0.0, 0.0, 0.8, 0.1}},
      {"f", {0.030, 0.10, -0.1, 1.0, 3, 0.4}},
      {"v", {0.032, 0.10, -0.1, 1.0, 3, 0.4}},
      {"th", {0.055, 0.16, 0.0, 0.4, 1, 0.2}},
      {"dh", {0.055, 0.16, 0.0, 0.4, 0.7, 0.2}},
      {"s", {0.070, 0.09, -0.3, 0.6, 1, 0.25}},
      {"z", {0.070, 0.09, -0.3, 0.6, 1, 0.25}},
      {"sh", {0.100, 0.10, 0.55, 0.7, 1.2, 1}},
      {"zh", {0.100, 0.10, 0.55, 0.7, 1.2, 1}},
      {"ch", {0.105, 0.11, 0.5, 0.7, 1.2, 1}},
      {"jh", {0.105, 0.11, 0.5, 0.7, 1.2, 1}},
      {"t", {0.078, 0.14, -0.1, 0.45, 0.5, 0.1}},
      {"d", {0.074, 0.15, -0.1, 0.4, 0.5, 0.1}},
      {"n", {0.074, 0.16, -0.1, 0.35, 0.5, 0.1}},
      {"l", {0.085, 0.23, 0.0, 0.3, 0.35, 0.15}},
      {"k", {0.092, 0.21, 0.0, 0.35, 0.35, 0.08}},
      {"g", {0.085, 0.20, 0.0, 0.35, 0.35, 0.08}},
      {"ng", {0.082, 0.19, 0.0, 0.35, 0.35, 0.08}},
      {"hh", {0.085, 0.22, 0.0, 0.3, 0.12, 0.03}},
      {"r", {0.048, 0.16, 0.5, 0.2, 1.2, 0.9}},
      {"w", {0.032, 0.13, 1.0, 0.0, 2.5, 2.5}},
      {"y", {0.078, 0.16, -0.3, 0.45, 0.5, 0.2}},
  };
  return table;
}

constexpr Viseme kBreath{0.035, 0.1, 0, 0.1, 0.2, 0.15};

constexpr float kLead = 0.004F;         // Lips move a little before their sound.
constexpr float kGapReach = 0.033F;     // Seconds over which a phone's pull falls by e.
constexpr float kRoundReach = 0.05F;    // Rounding spreads further.
constexpr float kFarthest = 0.5F;       // Beyond this a phone has no effect.
constexpr float kTrackedShare = 0.85F;  // The tracker is noisy, and the phones steady it.
constexpr float kTrackedShut = 0.027F;  // What the tracker reads for lips that touch.
constexpr float kUsualGap = 0.1F;
constexpr float kSeamWidth = 0.015F;  // The lips' dark edges, which look like part of the gap.

/// The weighted mean of the visemes near one instant.
struct Blend {
  void add(const Viseme& viseme, float start, float end, float time) {
    const float inset = std::min(0.3F * (end - start), 0.05F);
    const float distance = std::max({start + inset - time, time - end + inset, 0.0F});
    const float pull = viseme.hold * std::exp(-distance / kGapReach);
    const Eigen::Array4f pulls(pull, pull, viseme.shape * std::exp(-distance / kRoundReach), pull);
    sum += pulls * Eigen::Array4f(viseme.gap, viseme.jaw, viseme.round, viseme.teeth);
    total += pulls;
  }

  void add(const Phone& phone, float time) {
    if (!phone.is_speech()) {
      add(kBreath, phone.start, phone.end, time);
      return;
    }
    const Viseme& viseme = visemes().at(phone.name);
    const float turn =
        viseme.glide == nullptr ? phone.end : std::lerp(phone.start, phone.end, 0.6F);
    add(viseme, phone.start, turn, time);
    if (viseme.glide != nullptr) add(visemes().at(viseme.glide), turn, phone.end, time);

    const auto during = [&](float end, float edge) {
      return ramp(time, phone.start - edge, phone.start) * ramp(time, end + edge, end);
    };
    // The lips get ready before a phrase, and come to rest soon after it.
    active = std::max(active, ramp(time, phone.start - 0.2F, phone.start - 0.04F) *
                                  ramp(time, phone.end + 0.28F, phone.end + 0.06F));
    // A real speaker's part sooner than that, and shut later.
    nearby = std::max(nearby, ramp(time, phone.start - kFarthest, phone.start - 0.28F) *
                                  ramp(time, phone.end + 0.4F, phone.end + 0.15F));
    if (phone.name == "f" || phone.name == "v") bite = std::max(bite, during(phone.end, 0.06));
    if (phone.name == "p" || phone.name == "b" || phone.name == "m") {
      // The end of a stop is its burst. The closure lasts long enough for some frame to show it.
      const float release = std::lerp(phone.start, phone.end, phone.name == "p" ? 0.65F : 0.8F);
      shut = std::max(shut, during(std::max(release, phone.start + 0.035F), 0.045));
    }
  }

  Eigen::Array4f sum = Eigen::Array4f::Zero();
  Eigen::Array4f total = Eigen::Array4f::Constant(1e-9);
  float active = 0;
  float nearby = 0;
  float shut = 0;
  float bite = 0;
};

Pose to_pose(const Blend& blend, const float* tracked_gap) {
  const Eigen::Array4f mean = blend.active * blend.sum / blend.total;
  float gap = std::max(mean[0] - kSeamWidth, 0.0F);
  float shut = blend.shut;
  if (tracked_gap != nullptr) {
    const float seen = std::max(*tracked_gap - kTrackedShut, 0.0F);
    gap = std::lerp(gap, seen * blend.nearby, kTrackedShare);
    shut *= ramp(seen, 0.045, 0.015);  // Where the two disagree, it is the aligner that is early.
  }
  // Drawn lips hide a narrow gap and flatter a wide one.
  gap = kUsualGap * std::pow(gap / kUsualGap, 0.8F);
  const float jaw = std::max(0.0F, mean[1] + 0.6F * (gap - mean[0]) / kJawGap);
  gap *= 1 - shut;
  const float round = std::max(mean[2], 0.0F);
  const float spread = std::max(-mean[2], 0.0F);

  Pose pose{};
  pose[jawOpen] = jaw;
  pose[mouthPucker] = 0.75F * round;
  pose[mouthFunnel] = round * std::min(0.6F, 0.55F * gap / kFunnelGap);
  const float lift = mean[3] * std::min(0.7F, 0.6F * gap / kUpperUpGap);
  // Whatever the jaw leaves of the gap, or gives too much of, the lips make up.
  const float left = gap - kFunnelGap * pose[mouthFunnel] - kUpperUpGap * lift - kJawGap * jaw;
  pose[mouthClose] = std::max(-left, 0.0F) / kJawGap;
  pose[mouthLowerDownLeft] = pose[mouthLowerDownRight] = std::max(left, 0.0F) / kLowerDownGap;
  pose[mouthUpperUpLeft] = pose[mouthUpperUpRight] = lift;
  pose[mouthStretchLeft] = pose[mouthStretchRight] = 0.35F * spread;
  pose[mouthSmileLeft] = pose[mouthSmileRight] = 0.16F * spread;
  pose[mouthPressLeft] = pose[mouthPressRight] = 0.55F * shut;
  pose[mouthRollLower] = 0.6F * blend.bite;
  return pose;
}

}  // namespace

bool Phone::is_speech() const { return visemes().contains(name); }

bool Phone::is_vowel() const { return is_speech() && name.find_first_of("aeiou") == 0; }

std::vector<Phone> read_phones(const std::filesystem::path& path) {
  std::vector<Phone> phones;
  Table table(path);
  while (const auto row = table.next()) {
    Phone phone{static_cast<float>(row->seconds(0)), static_cast<float>(row->seconds(1)),
                row->word(2)};
    phone.name.erase(phone.name.find_last_not_of("012") + 1);  // Stress marks.
    if (phone.start < (phones.empty() ? 0 : phones.back().start) || phone.end < phone.start) {
      bad_file(row->origin, "phones must run forward in time from 0");
    }
    phones.push_back(std::move(phone));
  }
  if (phones.empty() || phones.back().end == 0) bad_file(path, "holds no phones");
  return phones;
}

float lip_gap(const Pose& pose) {
  return kJawGap * (pose[jawOpen] - pose[mouthClose]) + kFunnelGap * pose[mouthFunnel] +
         kLowerDownGap * (pose[mouthLowerDownLeft] + pose[mouthLowerDownRight]) / 2 +
         kUpperUpGap * (pose[mouthUpperUpLeft] + pose[mouthUpperUpRight]) / 2;
}

std::vector<float> lip_gaps(const Track& motion) {
  const std::span poses(reinterpret_cast<const Pose*>(motion.data()), motion.cols());
  std::vector<float> gaps(poses.size());
  std::ranges::transform(poses, gaps.begin(), lip_gap);
  return gaps;
}

std::vector<Pose> lips_from_phones(std::span<const Phone> phones, std::size_t frames,
                                   std::span<const float> tracked_gap) {
  std::vector<Pose> poses(frames);
  for (std::size_t frame = 0; frame < frames; ++frame) {
    const float time = static_cast<float>(frame) / kFrameRate + kLead;
    while (!phones.empty() && phones.front().end < time - kFarthest) phones = phones.subspan(1);
    Blend blend;
    for (const Phone& phone : phones) {
      if (phone.start > time + kFarthest) break;
      blend.add(phone, time);
    }
    poses[frame] = to_pose(blend, tracked_gap.empty() ? nullptr : &tracked_gap[frame]);
  }
  return poses;
}

}  // namespace embodiedhead::data
