#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "nn/tensor.hpp"

namespace embodiedhead::nn {

using Tensors = std::map<std::string, Tensor>;
using Metadata = std::map<std::string, std::string>;

/// A safetensors file whose header has been checked. Tensors are read only when asked for.
class SafetensorsFile {
 public:
  explicit SafetensorsFile(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool contains(const std::string& name) const { return entries_.contains(name); }
  /// Empty if there is no such key.
  [[nodiscard]] std::string metadata(const std::string& key) const;

  /// Throws if there is no such tensor.
  [[nodiscard]] at::IntArrayRef shape(const std::string& name) const { return entry(name).shape; }
  /// Throws unless the tensor has this shape, in which -1 matches any size.
  [[nodiscard]] Tensor read(const std::string& name, at::IntArrayRef shape) const;

 private:
  struct Entry {
    std::string type;
    std::vector<int64_t> shape;
    int64_t offset;
    int64_t bytes;
  };

  [[nodiscard]] const Entry& entry(const std::string& name) const;
  void check_extents() const;

  std::filesystem::path path_;
  std::map<std::string, Entry> entries_;
  Metadata metadata_;
};

void write_safetensors(const std::filesystem::path& path, const Tensors& tensors,
                       const Metadata& metadata = {});

}  // namespace embodiedhead::nn
