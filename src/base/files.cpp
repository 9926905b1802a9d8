#include "base/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>
#include <system_error>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace embodiedhead {
namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

void cannot_write(const fs::path& path, const std::string& cause) {
  fail(ErrorKind::io, "{}: cannot write: {}", path.string(), cause);
}

void check_size(std::uintmax_t bytes, std::uintmax_t most, const fs::path& origin) {
  if (bytes <= most) return;
  fail(ErrorKind::limit, "{}: is larger than the limit of {} MiB", origin.string(),
       most / kMebibyte);
}

std::ifstream open_input(const fs::path& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) bad_file(path, "{}", last_error());
  if (fs::is_directory(path)) bad_file(path, "is a folder, not a file");
  return stream;
}

std::string read_bytes(const fs::path& path, std::uintmax_t most) {
  auto stream = open_input(path);
  std::string bytes;
  if (fs::is_regular_file(path)) {
    check_size(fs::file_size(path), most, path);
    bytes.reserve(fs::file_size(path));
  }
  for (std::array<char, 65536> block; stream;) {
    stream.read(block.data(), block.size());
    bytes.append(block.data(), stream.gcount());
    check_size(bytes.size(), most, path);
  }
  if (stream.bad()) bad_file(path, "{}", last_error());
  return bytes;
}

std::string_view as_text(std::string_view bytes, const fs::path& origin) {
  if (bytes.find('\0') != std::string_view::npos) bad_file(origin, "is not text saved as UTF-8");
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

std::vector<fs::path> list_files(const fs::path& folder, std::string_view extension) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    // macOS leaves a ._NAME beside each file on disks and in archives that are not its own.
    if (path.filename().string().starts_with('.')) continue;
    if (extension.empty() || extension_of(path) == extension) files.push_back(path);
  }
  if (error == std::errc::no_such_file_or_directory) bad_file(folder, "no such folder");
  if (error) bad_file(folder, "{}", error.message());
  std::ranges::sort(files);
  return files;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) cannot_write(folder, error.message());
}

PendingFile::PendingFile(fs::path destination) : destination_(std::move(destination)) {
  if (destination_ == "-") cannot_write(destination_, "this output must be a file");
  std::error_code error;
  const fs::file_status earlier = fs::status(destination_, error);
  if (!fs::status_known(earlier)) cannot_write(destination_, error.message());
  if (fs::exists(earlier)) {
    // Renaming over a device, pipe or link would replace the thing itself.
    if (!fs::is_regular_file(earlier)) cannot_write(destination_, "not an ordinary file");
    if (fs::is_symlink(destination_)) destination_ = fs::canonical(destination_);
  }
  temporary_ = destination_.parent_path() / std::format(".{:08x}.part", std::random_device{}());
  file_.reset(std::fopen(temporary_.c_str(), "wbx"));
  if (!file_) cannot_write(destination_, last_error());
  // A private file stays private.
  if (fs::exists(earlier))
    fs::permissions(temporary_, earlier.permissions() | fs::perms::owner_write, error);
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void PendingFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1)
    cannot_write(destination_, last_error());
}

void PendingFile::commit() {
  // Otherwise a power cut could leave the name without the bytes.
  if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0 ||
      std::rename(temporary_.c_str(), destination_.c_str()) != 0) {
    cannot_write(destination_, last_error());
  }
}

void check_distinct(const std::vector<fs::path>& outputs, std::vector<fs::path> inputs) {
  std::error_code missing;
  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path), missing);
  };
  std::erase(inputs, fs::path());
  std::ranges::transform(inputs, inputs.begin(), resolved);
  for (const auto& named : outputs) {
    if (named.empty() || named == "-") continue;
    const fs::path output = resolved(named);
    const bool linked = fs::exists(output, missing);
    const auto same = [&](const fs::path& other) {
      return other == output || (linked && fs::equivalent(output, other, missing));
    };
    require(output.empty() || std::ranges::none_of(inputs, same),
            "{}: an output cannot also be an input or another output", named.string());
    inputs.push_back(output);
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  PendingFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace embodiedhead
