#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "base/files.hpp"
#include "head/layout.hpp"

namespace embodiedhead::head {

/// Writes a `seconds` column and one column for each of the layout's values, a frame to a line.
class MotionCsvWriter {
 public:
  MotionCsvWriter(const std::filesystem::path& path, const Layout& layout);

  void write(std::span<const float> frame);
  void commit() { file_.commit(); }

 private:
  PendingFile file_;
  std::int64_t frames_ = 0;
};

struct MotionTable {
  const Layout* layout;
  std::vector<float> values;  ///< Frame after frame.
};

/// Columns are found by name, and they decide the layout.
MotionTable read_motion_csv(const std::filesystem::path& path);

}  // namespace embodiedhead::head
