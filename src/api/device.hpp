#pragma once

#include <embodiedhead/engine.hpp>

#include "nn/runtime.hpp"

namespace embodiedhead {

struct ChosenDevice {
  nn::Placement placement;
  Device description;
};

/// `name` is "auto", "cpu", "cuda" or "cuda:N". A GPU must first draw a small frame as the CPU
/// does. If it cannot, "auto" gives the CPU, and the other names throw.
ChosenDevice choose_device(const std::string& name, Precision precision = Precision::fastest);

/// Throws unless `device`, through the GPU's kernels, draws the shipped face as the CPU's own do.
void check_drawing(at::Device device);

}  // namespace embodiedhead
