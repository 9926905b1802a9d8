#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "data/track.hpp"
#include "head/arkit.hpp"

namespace embodiedhead::data {

struct Phone {
  float start;       ///< Seconds.
  float end;         ///< Seconds.
  std::string name;  ///< Lower-case ARPAbet. Anything else is a pause.

  [[nodiscard]] bool is_speech() const;
  [[nodiscard]] bool is_vowel() const;
};

/// Reads lines of `start end phone`.
std::vector<Phone> read_phones(const std::filesystem::path& path);

/// The distance between the lips, in eye-corner distances, that the rig draws for `pose`.
float lip_gap(const head::arkit::Pose& pose);
/// The same for each frame of motion in the arkit layout.
std::vector<float> lip_gaps(const Track& motion);

/// The mouth at each frame. Every phone pulls it toward its own shape, harder the nearer it is and
/// the more its sound needs the lips. `tracked_gap` has one value a frame, or none.
std::vector<head::arkit::Pose> lips_from_phones(std::span<const Phone> phones, std::size_t frames,
                                                std::span<const float> tracked_gap = {});

}  // namespace embodiedhead::data
