#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace embodiedhead {

/// Opens a file, or throws an error that says why not.
std::ifstream open_input(const std::filesystem::path& path);

/// Throws if `bytes` is more than any file that is read whole may have.
void check_size(std::uintmax_t bytes, const std::filesystem::path& origin);
std::string read_bytes(const std::filesystem::path& path);
/// A text file's contents, less any byte-order mark.
std::string read_text(const std::filesystem::path& path);

/// The files of a folder that end in `extension`, sorted by name.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder,
                                              std::string_view extension);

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
  std::ofstream stream_;
};

/// Throws now what writing the file later would.
inline void check_writable(const std::filesystem::path& path) { const PendingFile trial(path); }

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace embodiedhead
