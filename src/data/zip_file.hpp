#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

struct zip;

namespace embodiedhead::data {

/// Reads a zip file's entries into memory. Nothing is ever unpacked to disk.
class ZipFile {
 public:
  /// `kind` names what it should be, such as "NumPy archive".
  ZipFile(std::filesystem::path path, std::string_view kind);

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool contains(const std::string& name) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  /// What to call an entry in a message.
  [[nodiscard]] std::string origin(const std::string& name) const;

 private:
  std::filesystem::path path_;
  std::shared_ptr<zip> archive_;
};

}  // namespace embodiedhead::data
