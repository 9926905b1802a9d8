#pragma once

#include <optional>
#include <string>

#include "nn/safetensors.hpp"

namespace embodiedhead::nn {

/// How a new parameter is filled.
enum class Init : std::uint8_t { random, zeros, ones };

/// Where a network's layers get their parameters, and the precision that they compute in.
class Weights {
 public:
  /// Frozen parameters from a file. `prefix` goes before every name.
  static Weights load(SafetensorsFile file, at::ScalarType precision, std::string prefix = "");
  /// New parameters to train.
  static Weights trainable(std::uint64_t seed, at::ScalarType precision);
  /// Frozen random parameters, for timing a network that has no weights.
  static Weights random(std::uint64_t seed, at::ScalarType precision);

  /// An fp32 parameter.
  Tensor take(const std::string& name, at::IntArrayRef shape, Init init = Init::random);

  [[nodiscard]] bool stores(const std::string& name) const {
    return file_ && file_->contains(prefix_ + name);
  }
  [[nodiscard]] at::ScalarType precision() const { return precision_; }
  /// All trainable parameters taken so far.
  [[nodiscard]] const Tensors& parameters() const { return parameters_; }

 private:
  Weights() = default;

  std::optional<SafetensorsFile> file_;
  std::string prefix_;
  at::Generator generator_;
  at::ScalarType precision_ = at::kFloat;
  bool trainable_ = false;
  Tensors parameters_;
};

}  // namespace embodiedhead::nn
