#include "data/take_sound.hpp"

#include <algorithm>
#include <cmath>

#include "api/resampler.hpp"
#include "base/clock.hpp"
#include "base/random.hpp"
#include "media/sound_reader.hpp"

namespace embodiedhead::data {
namespace {

using Sound = std::vector<float>;

auto as_array(Sound& sound) { return Eigen::ArrayXf::Map(sound.data(), std::ssize(sound)); }

float decibels(float level) { return std::pow(10.0F, level / 20); }

void set_level(Sound& sound, float level) {
  as_array(sound) *= level / (std::sqrt(as_array(sound).square().mean()) + 1e-9F);
}

/// A one-pole filter: toward 1 it dulls the sound, and below 0 it brightens it.
void tilt(Sound& sound, float pole) {
  for (std::size_t i = 1; i < sound.size(); ++i) sound[i] += pole * sound[i - 1];
}

/// Sparse echoes that die away within half a second.
void reverberate(Sound& sound, Random& random) {
  constexpr int kEchoes = 60;
  Sound dry = sound;
  const float decay = random.uniform(0.015, 0.07) * kModelRate;
  const float strength = random.uniform(0.05, 0.25);
  for (int echo = 0; echo < kEchoes; ++echo) {
    const float delay = random.uniform(30, 4 * decay);
    const auto length = std::max<Eigen::Index>(0, std::ssize(sound) - std::lround(delay));
    as_array(sound).tail(length) +=
        as_array(dry).head(length) * (strength * random.normal() * std::exp(-delay / decay));
  }
}

/// Hiss or rumble, at times with mains hum.
Sound noise(std::size_t samples, Random& random) {
  Sound sound = random.normals(samples);
  tilt(sound, random.chance(0.3) ? 0 : random.uniform(0.5, 0.995));
  set_level(sound, 1);
  if (random.chance(0.25)) {
    const double step = random.uniform(50, 240) * 2 * std::numbers::pi / kModelRate;
    const double level = random.uniform(0.3, 2);
    for (std::size_t i = 0; i < samples; ++i) {
      sound[i] += static_cast<float>(level * std::sin(step * static_cast<double>(i)));
    }
  }
  return sound;
}

void augment(Sound& sound, Random& random) {
  if (random.chance(0.5)) tilt(sound, random.uniform(-0.6, 0.8));
  if (random.chance(0.2)) reverberate(sound, random);
  if (random.chance(0.12)) {
    constexpr int kTelephoneRate = 8000;
    sound = resample(resample(sound, kModelRate, kTelephoneRate), kTelephoneRate, kModelRate);
  }
  set_level(sound, decibels(random.uniform(-50, -16)));
}

}  // namespace

std::vector<float> take_sound(const Take& take) {
  Random random{take.seed};
  Sound sound(take.motion.cols() * kFrameSamples);
  // Without noise the pauses stay digital silence, as they are in synthetic speech.
  const bool noisy = take.augmented && random.chance(0.5);
  std::int64_t filled = 0;
  for (const auto& piece : take.pieces) {
    Sound clip = media::read_mono(piece.sound, kModelRate / piece.speed);
    clip.resize(piece.frames * kFrameSamples);
    if (take.augmented) augment(clip, random);
    clip.resize(piece.frames * kFrameSamples);
    std::ranges::copy(clip, sound.begin() + piece.start * kFrameSamples);
    const std::int64_t end = (piece.start + piece.frames) * kFrameSamples;
    if (noisy) {
      Sound added = noise(end - filled, random);
      const float level = std::sqrt(as_array(clip).square().mean());
      as_array(sound).segment(filled, end - filled) +=
          as_array(added) * level * decibels(-random.uniform(8, 45));
    }
    filled = end;
  }
  return sound;
}

}  // namespace embodiedhead::data
