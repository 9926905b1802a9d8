#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/files.hpp"

namespace embodiedhead::server {

inline constexpr std::size_t kLargestMessage = 32 * kMebibyte;
inline constexpr std::size_t kLongestCommand = 1024;
inline constexpr std::size_t kLargestUpload = 256 * kMebibyte;
inline constexpr std::int64_t kMostSpeechSeconds = 600;  ///< Waiting to be played, or in an upload.
inline constexpr int kMostRequests = 512;                ///< Open at once, besides conversations.
inline constexpr int kMostUploads = 16;
inline constexpr std::chrono::seconds kPatience(10);  ///< For a header, or a body's next bytes.
inline constexpr std::chrono::seconds kLongestBacklog(
    30);  ///< Of frames that a client has not read.

}  // namespace embodiedhead::server
