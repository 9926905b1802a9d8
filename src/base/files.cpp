#include "base/files.hpp"

#include <algorithm>
#include <cerrno>
#include <random>
#include <sstream>
#include <system_error>

#include "base/fail.hpp"

namespace embodiedhead {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kLargestFile = std::size_t{1} << 30;

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void cannot_write(const fs::path& path, const std::string& cause) {
  fail(ErrorKind::io, "{}: cannot write: {}", path.string(), cause);
}

}  // namespace

std::ifstream open_input(const fs::path& path) {
  if (fs::is_directory(path)) bad_file(path, "is a folder, not a file");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) bad_file(path, "{}", last_error());
  return stream;
}

void check_size(std::uintmax_t bytes, const fs::path& origin) {
  if (bytes > kLargestFile)
    fail(ErrorKind::limit, "{}: such files are limited to 1 GiB", origin.string());
}

std::string read_bytes(const fs::path& path) {
  auto stream = open_input(path);
  if (fs::is_regular_file(path)) check_size(fs::file_size(path), path);
  std::ostringstream bytes;
  bytes << stream.rdbuf();
  return std::move(bytes).str();
}

std::string read_text(const fs::path& path) {
  std::string text = read_bytes(path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos) bad_file(path, "is not UTF-8 text");
  return text;
}

std::vector<fs::path> list_files(const fs::path& folder, std::string_view extension) {
  if (!fs::is_directory(folder)) bad_file(folder, "no such folder");
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

PendingFile::PendingFile(fs::path destination) : destination_(std::move(destination)) {
  if (fs::exists(destination_)) {
    // Renaming over a device, pipe or link would replace the thing itself.
    if (!fs::is_regular_file(destination_)) cannot_write(destination_, "not an ordinary file");
    destination_ = fs::canonical(destination_);
  }
  temporary_ = destination_.parent_path() / std::format(".{:08x}.part", std::random_device{}());
  stream_.open(temporary_, std::ios::binary);
  if (!stream_) cannot_write(destination_, last_error());
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void PendingFile::write(std::string_view bytes) {
  if (!(stream_ << bytes)) cannot_write(destination_, last_error());
}

void PendingFile::commit() {
  stream_.close();
  if (!stream_) cannot_write(destination_, last_error());
  std::error_code error;
  fs::rename(temporary_, destination_, error);
  if (error) cannot_write(destination_, error.message());
}

void write_file(const fs::path& path, std::string_view bytes) {
  PendingFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace embodiedhead
