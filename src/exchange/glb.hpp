#pragma once

#include <filesystem>
#include <string>

#include "base/json.hpp"
#include "nn/tensor.hpp"

namespace embodiedhead::exchange {

/// A binary glTF file, whose arrays keep their stored order. Importers such as Assimp renumber the
/// vertices, to which a LAM avatar's Gaussians are matched by number.
class Glb {
 public:
  Glb(std::string bytes, std::filesystem::path origin);

  [[nodiscard]] const Json& json() const { return json_; }
  /// An accessor's values, [count, width]. It may throw a `Json::exception`.
  [[nodiscard]] Tensor read(const Json& accessor_index, int64_t count, int64_t width) const;

 private:
  [[nodiscard]] Tensor read_view(const Json& source, int component, int64_t count,
                                 int64_t width) const;

  std::filesystem::path origin_;
  std::string binary_;
  Json json_;
};

}  // namespace embodiedhead::exchange
