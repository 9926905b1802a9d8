#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace embodiedhead::media {

/// For each frame, whether the agent is speaking.
using Turns = std::vector<bool>;

/// The root mean square of each frame of a sound file.
std::vector<float> frame_levels(const std::filesystem::path& path);

/// Speaking wherever there is voice, and through the short pauses within it.
Turns turns_from_levels(std::span<const float> levels);

/// Overrides `turns` with lines of `start end speak|listen`, in seconds.
void apply_labels(const std::filesystem::path& path, Turns& turns);

}  // namespace embodiedhead::media
