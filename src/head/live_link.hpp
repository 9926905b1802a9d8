#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/table.hpp"

/// The motion of Epic's Live Link Face app, which game engines read.
namespace embodiedhead::head::live_link {

/// ARKit's 52 weights, then yaw, pitch and roll for the head, the left eye and the right eye.
using Values = std::array<float, 61>;
/// Multiplies the head's yaw, pitch and roll, on whose signs and units receivers differ.
using HeadScale = std::array<float, 3>;

/// Throws unless the layout is "arkit".
void check_layout(const std::string& layout);
Values from_arkit(std::span<const float> frame, const HeadScale& scale);

/// One UDP datagram.
std::string packet(const Values& values, std::int64_t frame, const std::string& subject);

/// Writes 60 rows a second, as the app does and as importers assume.
class CsvWriter {
 public:
  CsvWriter(const std::filesystem::path& path, const HeadScale& scale);

  void write(std::span<const float> frame);
  void commit();

 private:
  /// The rows that fall within the last frame, on the way to `next`.
  void write_rows(const Values& next);

  PendingFile file_;
  HeadScale scale_;
  Values last_{};
  std::int64_t frames_ = 0;
  std::int64_t rows_ = 0;
};

/// The rows after a take's header, as frames of the arkit layout, one after another.
std::vector<float> read_take(const Row& header, Table& table);

}  // namespace embodiedhead::head::live_link
