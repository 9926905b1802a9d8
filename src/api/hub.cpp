#include "api/hub.hpp"

#include <cpr/cpr.h>

#include <chrono>
#include <cstdlib>
#include <regex>
#include <thread>

#include "api/sha256.hpp"
#include "base/fail.hpp"
#include "base/files.hpp"
#include "base/progress.hpp"

namespace embodiedhead {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int kAttempts = 3;

std::string environment(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set any.
  return value != nullptr && *value != '\0' ? value : otherwise;
}

fs::path cache_folder(const HubFiles& files) {
  const std::string caches = environment("XDG_CACHE_HOME", environment("HOME", ".") + "/.cache");
  // The hashes are part of the name, so that two pinned versions never meet.
  Sha256 version;
  for (const auto& [name, hash] : files.sha256) version.add(name + hash);
  return fs::path(environment("HF_HOME", caches + "/huggingface")) / "embodiedhead" /
         files.repository / version.hex().substr(0, 16);
}

/// Empty on success, and otherwise a cause that may pass. A lasting failure throws.
std::string try_download(const std::string& url, const fs::path& path, const std::string& sha256,
                         const ProgressCallback& progress) {
  PendingFile file(path);
  Sha256 hash;
  std::exception_ptr stopped;  // Exceptions must not cross libcurl.
  const auto guarded = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      stopped = std::current_exception();
    }
    return stopped == nullptr;
  };

  cpr::Session session;
  session.SetUrl(url);
  session.SetConnectTimeout(cpr::ConnectTimeout(30s));
  session.SetLowSpeed(cpr::LowSpeed(1, 120s));
  if (const auto bundle = environment("SSL_CERT_FILE"); !bundle.empty()) {
    session.SetSslOptions(cpr::Ssl(cpr::ssl::CaInfo{bundle}));
  }
  session.SetProgressCallback(cpr::ProgressCallback([&](auto total, auto done, auto, auto, auto) {
    return guarded([&] { report(progress, {"Downloading the speech encoder", done, total}); });
  }));
  const auto response = session.Download(cpr::WriteCallback([&](std::string_view bytes, auto) {
    hash.add(bytes);
    return guarded([&] { file.write(bytes); });
  }));

  if (stopped) std::rethrow_exception(stopped);
  if (response.error) return response.error.message;
  if (const auto status = response.status_code; status != 200) {
    if (status == 429 || status >= 500) return std::format("HTTP {}", status);
    fail(ErrorKind::download, "{}: HTTP {}", url, status);
  }
  if (hash.hex() != sha256) fail(ErrorKind::download, "{}: the SHA-256 does not match", url);
  file.commit();
  return "";
}

}  // namespace

fs::path fetch(const HubFiles& files, const ProgressCallback& progress) {
  const std::regex plain_name(R"(\w[\w.-]*(/\w[\w.-]*)?)");
  require(std::regex_match(files.repository, plain_name), R"("{}" is no folder and no hub name)",
          files.repository);
  auto folder = cache_folder(files);
  for (const auto& [name, sha256] : files.sha256) {
    require(std::regex_match(name, plain_name), R"("{}" is no file name)", name);
    if (fs::exists(folder / name)) continue;
    if (std::regex_match(environment("HF_HUB_OFFLINE"),
                         std::regex("1|on|yes|true", std::regex::icase))) {
      fail(ErrorKind::download, "{} is not in {}, and HF_HUB_OFFLINE is set", name,
           folder.string());
    }
    fs::create_directories(folder);
    const auto url =
        std::format("{}/{}/resolve/main/{}", environment("HF_ENDPOINT", "https://huggingface.co"),
                    files.repository, name);
    for (int attempt = 1;; ++attempt) {
      const auto cause = try_download(url, folder / name, sha256, progress);
      if (cause.empty()) break;
      if (attempt == kAttempts) fail(ErrorKind::download, "{}: {}", url, cause);
      std::this_thread::sleep_for(attempt * 1s);
    }
  }
  return folder;
}

}  // namespace embodiedhead
