#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "nn/safetensors.hpp"

/// NumPy's files, for arrays of finite floating-point numbers. They are read as fp32.
namespace embodiedhead::data {

Tensor read_npy(const std::filesystem::path& path);
/// Those of `names` that the archive has.
nn::Tensors read_npz(const std::filesystem::path& path, std::span<const std::string> names);
/// `matrix` is [rows, columns].
void write_npy(const std::filesystem::path& path, const Tensor& matrix);

}  // namespace embodiedhead::data
