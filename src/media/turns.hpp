#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace embodiedhead::media {

/// For each frame, whether the agent is speaking.
using Turns = std::vector<bool>;

/// The root mean square of one frame's samples, about their mean.
float level_of(std::span<const float> samples);
/// The same for each frame of a sound file.
std::vector<float> frame_levels(const std::filesystem::path& path);

/// Speaking wherever there is voice, and through the short pauses within it.
/// `partner` is empty or as long, and is the other speaker, whose voice may leak into this one.
Turns turns_from_levels(std::span<const float> levels, std::span<const float> partner = {});

/// Overrides `turns` with lines of `start end speak|listen`, in seconds.
void apply_labels(const std::filesystem::path& path, Turns& turns);

}  // namespace embodiedhead::media
