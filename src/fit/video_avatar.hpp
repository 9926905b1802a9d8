#pragma once

#include <embodiedhead/progress.hpp>

#include <optional>

#include "fit/photo_avatar.hpp"

namespace embodiedhead::fit {

struct VideoLikeness : Likeness {
  /// The face's PSNR on frames that were held back, driven by their tracked motion.
  struct HeldBack {
    double from_video = 0;
    double from_one_frame = 0;
  };
  std::optional<HeldBack> held_back;
};

/// An avatar of a video's calmest frame, fitted to the rest. With `hold_back`, the last fifth is
/// only scored.
VideoLikeness avatar_from_video(const std::filesystem::path& video, bool hold_back,
                                const ProgressCallback& progress);

}  // namespace embodiedhead::fit
