#include "data/zip_file.hpp"

#include <zip.h>

#include "base/fail.hpp"
#include "base/files.hpp"

namespace embodiedhead::data {
namespace {

constexpr std::uintmax_t kLargestEntry = 256 * kMebibyte;

}  // namespace

ZipFile::ZipFile(std::filesystem::path path, std::string_view kind) : path_(std::move(path)) {
  open_input(path_);
  archive_.reset(zip_open(path_.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive_) bad_file(path_, "is not a whole {}", kind);
}

std::vector<std::string> ZipFile::names() const {
  std::vector<std::string> all;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    if (const char* name = zip_get_name(archive_.get(), i, 0)) all.emplace_back(name);
  }
  return all;
}

bool ZipFile::contains(const std::string& name) const {
  return zip_name_locate(archive_.get(), name.c_str(), 0) >= 0;
}

std::string ZipFile::origin(const std::string& name) const {
  return std::format("{} ({})", path_.string(), name);
}

std::string ZipFile::read(const std::string& name) const {
  zip_stat_t entry;
  if (zip_stat(archive_.get(), name.c_str(), 0, &entry) != 0) bad_file(path_, "has no {}", name);
  check_size(entry.size, kLargestEntry, origin(name));
  // Asking for one byte more takes libzip to the end, where it checks the CRC.
  std::string bytes(entry.size + 1, '\0');
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
  if (!file || std::cmp_not_equal(zip_fread(file.get(), bytes.data(), bytes.size()), entry.size) ||
      zip_fread(file.get(), &bytes.back(), 1) != 0) {
    bad_file(origin(name), "is damaged");
  }
  bytes.pop_back();
  return bytes;
}

}  // namespace embodiedhead::data
