#pragma once

#include <embodiedhead/progress.hpp>

#include <vector>

#include "api/model_folder.hpp"
#include "data/take.hpp"
#include "nn/tensor.hpp"

namespace embodiedhead::data {

/// One window of one take.
struct CachedWindow {
  std::size_t take;
  std::int64_t start;  ///< In frames of the take.
  std::int64_t frames;
  Tensor features;  ///< [layers, 2 * (frames + lookahead), width], mapped from the cache's file
};

/// The encoder's features for every window, cut by the scheduler that serves them. The file is
/// named after all that it depends on, and is built only when it is missing.
std::vector<CachedWindow> cache_features(const std::vector<Take>& takes,
                                         const EncoderConfig& config,
                                         const std::filesystem::path& encoder_folder,
                                         const std::filesystem::path& cache_folder, int threads,
                                         const ProgressCallback& progress);

}  // namespace embodiedhead::data
