#include "head/motion_csv.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "base/clock.hpp"
#include "base/fail.hpp"
#include "base/table.hpp"
#include "head/live_link.hpp"

namespace embodiedhead::head {
namespace {

std::vector<float> read_frames(const Row& header, Table& table, const Layout& layout) {
  std::vector<std::size_t> columns;
  columns.reserve(layout.values.size());
  for (const auto& value : layout.values) columns.push_back(header.column(value.name));
  const bool timed = std::ranges::count(header.fields, "seconds") > 0;
  std::vector<float> motion;
  std::vector<double> times;
  while (const auto row = table.next()) {
    for (const auto column : columns) motion.push_back(static_cast<float>(row->number(column)));
    if (timed) times.push_back(row->number(header.column("seconds")));
  }
  // Rows may have been cut or joined, so it is the usual step that tells another frame rate.
  if (times.size() > 3) {
    std::adjacent_difference(times.begin(), times.end(), times.begin());
    const auto usual = times.begin() + std::ssize(times) / 2;
    std::nth_element(times.begin() + 1, usual, times.end());
    if (std::abs(*usual * kFrameRate - 1) > 0.03) {
      bad_file(header.origin, "rows are {:.3f} s apart, but motion has {} frames a second", *usual,
               kFrameRate);
    }
  }
  return motion;
}

}  // namespace

MotionCsvWriter::MotionCsvWriter(const std::filesystem::path& path, const Layout& layout)
    : file_(path) {
  file_.write("seconds");
  for (const auto& value : layout.values) file_.write("," + value.name);
  file_.write("\n");
}

void MotionCsvWriter::write(std::span<const float> frame) {
  std::string line = std::format("{:.2f}", static_cast<double>(frames_++) / kFrameRate);
  for (const float value : frame) std::format_to(std::back_inserter(line), ",{:.5f}", value);
  file_.write(line + "\n");
}

MotionTable read_motion_csv(const std::filesystem::path& path) {
  Table table(path);
  const Row header = table.header();
  const auto has = [&](const char* name) { return std::ranges::count(header.fields, name) > 0; };
  const char* flame_layout = has("translation0") ? "flame" : "dualtalk";
  const Layout& layout = find_layout(has("expression0") ? flame_layout : "arkit");
  MotionTable motion = has("timecode")
                           ? MotionTable{&find_layout("arkit"), live_link::read_take(header, table)}
                           : MotionTable{&layout, read_frames(header, table, layout)};
  if (motion.values.empty()) bad_file(path, "holds no motion");
  return motion;
}

}  // namespace embodiedhead::head
