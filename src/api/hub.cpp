#include "api/hub.hpp"

#include <cpr/cpr.h>

#include <charconv>
#include <chrono>
#include <cstdlib>
#include <regex>
#include <thread>

#include "api/sha256.hpp"
#include "base/fail.hpp"
#include "base/files.hpp"
#include "base/progress.hpp"
#include "base/text.hpp"

namespace embodiedhead {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int kAttempts = 3;
constexpr std::chrono::seconds kLongestWait = 60s;

std::string environment(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set any.
  return value != nullptr && *value != '\0' ? value : otherwise;
}

bool switched_on(const char* name) {
  const std::string value = plain_word(environment(name));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

fs::path hub_home() {
  const std::string caches = environment("XDG_CACHE_HOME", environment("HOME", ".") + "/.cache");
  return environment("HF_HOME", caches + "/huggingface");
}

fs::path cache_folder(const HubFiles& files) {
  // The hashes are part of the name, so that two pinned versions never meet.
  Sha256 version;
  for (const auto& [name, hash] : files.sha256) version.add(name + hash);
  return hub_home() / "embodiedhead" / files.repository / version.hex().substr(0, 16);
}

/// Where the hub's own client finds it. Empty if there is none.
std::string find_token() {
  if (switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return "";
  std::string saved;
  std::ifstream(environment("HF_TOKEN_PATH", hub_home() / "token")) >> saved;
  return std::string(trimmed(environment("HF_TOKEN", saved), " \t\r\n"));
}

/// The status is 200 only if the file is whole, and has been kept.
cpr::Response try_download(const std::string& url, const std::string& token, const fs::path& path,
                           const std::string& sha256, const ProgressCallback& progress) {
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
  // libcurl drops it at a redirect to another host, port or scheme.
  if (!token.empty()) session.SetBearer(cpr::Bearer(token));
  session.SetConnectTimeout(cpr::ConnectTimeout(30s));
  session.SetLowSpeed(cpr::LowSpeed(1, 120s));
  if (const auto bundle = environment("SSL_CERT_FILE"); !bundle.empty()) {
    session.SetSslOptions(cpr::Ssl(cpr::ssl::CaInfo{bundle}));
  }
  session.SetProgressCallback(cpr::ProgressCallback([&](auto total, auto done, auto, auto, auto) {
    return guarded([&] { report(progress, {"Downloading the speech encoder", done, total}); });
  }));
  auto response = session.Download(cpr::WriteCallback([&](std::string_view bytes, auto) {
    hash.add(bytes);
    return guarded([&] { file.write(bytes); });
  }));

  if (stopped) std::rethrow_exception(stopped);
  if (response.error) response.status_code = 0;
  if (response.status_code != 200) return response;
  if (hash.hex() != sha256) fail(ErrorKind::download, "{}: the SHA-256 does not match", url);
  file.commit();
  return response;
}

void wait_to_retry(const cpr::Response& response, int attempt, const ProgressCallback& progress) {
  int seconds = attempt;
  if (const auto asked = response.header.find("Retry-After"); asked != response.header.end()) {
    const std::string& text = asked->second;
    std::from_chars(text.data(), text.data() + text.size(), seconds);
  }
  const std::int64_t ticks = std::min(seconds * 1s, kLongestWait) / 100ms;
  for (std::int64_t tick = 0; tick < ticks; ++tick) {
    report(progress, {"Waiting to try the download again", tick, ticks});
    std::this_thread::sleep_for(100ms);
  }
}

void download(const std::string& url, const fs::path& path, const std::string& sha256,
              const ProgressCallback& progress) {
  std::string token = find_token();
  for (int attempt = 1;; ++attempt) {
    auto response = try_download(url, token, path, sha256, progress);
    // An old login must not stand in the way of a public model.
    if (response.status_code == 401 && !std::exchange(token, "").empty())
      response = try_download(url, token, path, sha256, progress);
    const auto status = response.status_code;
    if (status == 200) return;
    if (status == 401 || status == 403)
      fail(ErrorKind::download, "{}: HTTP {}; a private model needs a valid HF_TOKEN", url, status);
    if (attempt == kAttempts || (status != 0 && status != 429 && status < 500)) {
      fail(ErrorKind::download, "{}: {}", url,
           status == 0 ? response.error.message : std::format("HTTP {}", status));
    }
    wait_to_retry(response, attempt, progress);
  }
}

}  // namespace

fs::path fetch(const HubFiles& files, const ProgressCallback& progress) {
  static const std::regex plain_name(R"(\w[\w.-]*(/\w[\w.-]*)?)");
  const auto is_plain = [](const std::string& name) {
    return name.size() < 200 && std::regex_match(name, plain_name);
  };
  require(is_plain(files.repository), R"("{}" is no folder and no hub name)", files.repository);
  std::string endpoint = environment("HF_ENDPOINT", "https://huggingface.co");
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  auto folder = cache_folder(files);
  for (const auto& [name, sha256] : files.sha256) {
    require(is_plain(name), R"("{}" is no file name)", name);
    if (std::error_code missing; fs::exists(folder / name, missing)) continue;
    if (switched_on("HF_HUB_OFFLINE")) {
      fail(ErrorKind::download, "{} is not in {}, and HF_HUB_OFFLINE is set", name,
           folder.string());
    }
    try {
      make_folder(folder);
      download(std::format("{}/{}/resolve/main/{}", endpoint, files.repository, name),
               folder / name, sha256, progress);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::io) throw;
      fail(ErrorKind::io, "{}; set HF_HOME to download somewhere else", error.what());
    }
  }
  return folder;
}

}  // namespace embodiedhead
