#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace embodiedhead::head {

/// What the numbers of one frame of motion mean.
struct Layout {
  struct Value {
    std::string name;
    std::string group;  ///< Every layout has the group "rotation".
  };

  std::string name;
  std::vector<Value> values;
  void (*settle)(std::span<float> frame);  ///< Brings a sampled frame within the layout's rules.

  [[nodiscard]] int size() const { return static_cast<int>(values.size()); }
  /// In any letter case. Throws if there is no such value.
  [[nodiscard]] int index(std::string_view value) const;
  [[nodiscard]] bool has(std::string_view group) const;
  [[nodiscard]] bool is_flame() const { return has("expression"); }
  /// The index of a group's first value.
  [[nodiscard]] int start(std::string_view group) const;
};

/// "arkit" is the shipped layout, "flame" the paper's 115 values, and "dualtalk" that data
/// set's 56.
std::span<const Layout> layouts();
const Layout& find_layout(std::string_view name);

}  // namespace embodiedhead::head
