#pragma once

#include <span>
#include <vector>

#include "head/layout.hpp"
#include "motion/config.hpp"

namespace embodiedhead::motion {

/// Converts between a layout's values and the codes that the network samples.
class Coding {
 public:
  Coding(const head::Layout& layout, std::vector<Code> codes,
         const std::map<std::string, float>& scales = {});

  [[nodiscard]] const head::Layout& layout() const { return *layout_; }
  [[nodiscard]] int size() const { return static_cast<int>(codes_.size()); }
  [[nodiscard]] float temperature(int code) const { return codes_[code].temperature; }
  /// The first of the layout's values that a code stands for.
  [[nodiscard]] int first_value(int code) const { return indices_[code].front(); }

  /// Frame after frame of values, starting from rest, to frame after frame of codes.
  [[nodiscard]] std::vector<float> encode(std::span<const float> motion) const;
  /// Moves `frame` on from the previous frame's values to those that `codes` give.
  void advance(std::span<const float> codes, std::span<float> frame) const;
  /// `codes`, with those that carry kept near to the frame before's, so that they start no jolt.
  [[nodiscard]] std::vector<float> eased(std::span<const float> before,
                                         std::span<const float> codes) const;

 private:
  const head::Layout* layout_;
  std::vector<Code> codes_;
  std::vector<std::vector<int>> indices_;
};

}  // namespace embodiedhead::motion
