#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace embodiedhead {

inline constexpr std::uintmax_t kMebibyte = std::uintmax_t{1} << 20;
inline constexpr std::uintmax_t kLargestFile = 1024 * kMebibyte;  ///< Of those kept in memory.

/// What `errno` says.
std::string last_error();
[[noreturn]] void cannot_write(const std::filesystem::path& path, const std::string& cause);
/// Throws `ErrorKind::limit` if `bytes` is more than `most`.
void check_size(std::uintmax_t bytes, std::uintmax_t most, const std::filesystem::path& origin);

/// Opens a file, or throws an error that says why not.
std::ifstream open_input(const std::filesystem::path& path);
std::string read_bytes(const std::filesystem::path& path, std::uintmax_t most = kLargestFile);
/// Text from the start of a file, less any byte-order mark. Throws if it is not UTF-8.
std::string_view as_text(std::string_view bytes, const std::filesystem::path& origin);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);
/// A folder's files by name, less the hidden ones. With an `extension`, only those that have it.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder,
                                              std::string_view extension = "");
/// And any that lead to it.
void make_folder(const std::filesystem::path& folder);

/// A file that takes its name only once it is whole. Without `commit`, nothing is left behind.
class PendingFile {
 public:
  /// Creates the temporary file at once, so that a bad destination fails before any long work.
  explicit PendingFile(std::filesystem::path destination);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }
  void write(std::string_view bytes);
  void commit();

 private:
  std::filesystem::path destination_;
  std::filesystem::path temporary_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

/// Throws now what writing the file later would.
inline void check_writable(const std::filesystem::path& path) { const PendingFile trial(path); }
/// Throws if an output is also an input or another output. Empty names and "-" are skipped.
void check_distinct(const std::vector<std::filesystem::path>& outputs,
                    std::vector<std::filesystem::path> inputs);

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace embodiedhead
