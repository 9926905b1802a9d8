#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "nn/tensor.hpp"

/// The PLY files of 3D Gaussian splatting: one element of little-endian floats.
namespace embodiedhead::exchange {

inline constexpr float kHarmonic0 = 0.28209479F;

class Ply {
 public:
  Ply(std::string_view bytes, std::filesystem::path origin);

  [[nodiscard]] int64_t size() const { return values_.size(0); }
  [[nodiscard]] bool has(const std::string& name) const;
  /// [size, names]
  [[nodiscard]] Tensor columns(const std::vector<std::string>& names) const;
  /// [size, count], of the properties `prefix`_0 and on.
  [[nodiscard]] Tensor numbered(const std::string& prefix, int count) const;

  [[nodiscard]] Tensor centres() const { return columns({"x", "y", "z"}); }
  /// [size, 3, 3]: each column is an axis, one standard deviation long.
  [[nodiscard]] Tensor axes() const;
  [[nodiscard]] Tensor opacities() const { return columns({"opacity"}).squeeze(1).sigmoid(); }

 private:
  std::filesystem::path origin_;
  std::vector<std::string> names_;
  Tensor values_;
};

/// `centres` and `colours` are [size, 3], and the rest are as `Ply` gives them.
void write_ply(const std::filesystem::path& path, const Tensor& centres, const Tensor& axes,
               const Tensor& colours, const Tensor& opacities);

}  // namespace embodiedhead::exchange
