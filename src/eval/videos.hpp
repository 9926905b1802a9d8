#pragma once

#include "eval/evaluate.hpp"

namespace embodiedhead::eval {

/// PSNR, SSIM and, given a TorchScript module for it, LPIPS, between the videos of the same name
/// in two folders. Frames are averaged and then videos, each cut to its central 256 pixels.
Results compare_videos(const std::filesystem::path& truth, const std::filesystem::path& rendered,
                       const std::filesystem::path& lpips, const EngineOptions& options);

}  // namespace embodiedhead::eval
