#pragma once

#include <embodiedhead/progress.hpp>

#include <filesystem>
#include <map>
#include <string>

namespace embodiedhead {

/// Whether `fetch` is linked. The core builds without it.
inline constexpr bool kDownloads = EMBODIEDHEAD_DOWNLOADS;

/// Files of one Hugging Face repository, each pinned by its SHA-256.
struct HubFiles {
  std::string repository;
  std::map<std::string, std::string> sha256;  ///< By file name.
};

/// A folder that holds the files, which are downloaded unless the cache has them. It honours
/// HF_HOME, HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE, SSL_CERT_FILE and the proxy variables.
std::filesystem::path fetch(const HubFiles& files, const ProgressCallback& progress);

}  // namespace embodiedhead
