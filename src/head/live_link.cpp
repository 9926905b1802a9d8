#include "head/live_link.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <iterator>
#include <numeric>
#include <regex>

#include "base/clock.hpp"
#include "base/fail.hpp"
#include "head/arkit.hpp"

namespace embodiedhead::head::live_link {
namespace {

constexpr int kHead = arkit::kWeights;
constexpr int kLeftEye = kHead + 3;
constexpr int kRightEye = kHead + 6;
constexpr int kYaw = 0;
constexpr int kPitch = 1;
constexpr int kRoll = 2;

constexpr int kRowRate = 60;
constexpr double kDay = 86400;
constexpr double kLongestGap = 60;

std::string name_of(int value) {
  if (value >= kHead) {
    return std::string(std::array{"Head", "LeftEye", "RightEye"}.at((value - kHead) / 3)) +
           std::array{"Yaw", "Pitch", "Roll"}.at((value - kHead) % 3);
  }
  std::string name(arkit::kNames.at(value));
  name[0] = static_cast<char>(std::toupper(name[0]));
  return name;
}

/// The app's files differ from its packets in two pairs.
constexpr auto kColumns = [] {
  std::array<int, Values().size()> order{};
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[arkit::jawLeft], order[arkit::jawRight]);
  std::swap(order[arkit::mouthLeft], order[arkit::mouthRight]);
  return order;
}();

Values between(Values from, const Values& to, double share) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    from[i] = std::lerp(from[i], to[i], static_cast<float>(share));
  }
  return from;
}

arkit::Pose to_arkit(const Values& values) {
  const auto eyes = [&](int axis) {
    return std::midpoint(values[kLeftEye + axis], values[kRightEye + axis]);
  };
  arkit::Pose pose{};
  std::copy_n(values.begin(), arkit::kWeights, pose.begin());
  pose[arkit::headYaw] = values[kHead + kYaw];
  pose[arkit::headPitch] = -values[kHead + kPitch];
  pose[arkit::headRoll] = values[kHead + kRoll];
  pose[arkit::gazeYaw] = pose[arkit::headYaw] - eyes(kYaw);
  pose[arkit::gazePitch] = pose[arkit::headPitch] + eyes(kPitch);
  return pose;
}

struct Timecode {
  double second = 0;  ///< Of the day.
  double frame = 0;   ///< Within that second.
  std::string origin;
};

Timecode parse_timecode(const Row& row, std::size_t column) {
  static const std::regex form(R"((\d\d?):(\d\d):(\d\d):([0-5]?\d(?:[.,]\d{1,9})?))");
  const std::string text = row.word(column).substr(0, 32);
  std::smatch match;
  if (!std::regex_match(text, match, form)) {
    bad_file(row.origin, R"("{}" is not a timecode, HH:MM:SS:FF)", text);
  }
  const Row parts{row.origin, {match.begin() + 1, match.end()}};
  return {3600 * parts.number(0) + 60 * parts.number(1) + parts.number(2), parts.number(3),
          row.origin};
}

/// Each row's seconds from the first.
std::vector<double> times_of(std::span<const Timecode> codes) {
  // No file states its rate. One that is slower than the app's shows where a second ends.
  const double highest = std::ranges::max(codes, {}, &Timecode::frame).frame;
  const bool slower = highest < 30 && codes.front().second != codes.back().second;
  const double rate = slower ? std::max(24.0, std::floor(highest) + 1) : kRowRate;
  std::vector<double> times{0};
  for (std::size_t i = 1; i < codes.size(); ++i) {
    const double step = std::remainder(codes[i].second - codes[i - 1].second, kDay) +
                        (codes[i].frame - codes[i - 1].frame) / rate;
    times.push_back(times.back() + step);
    if (step < 0 || step > kLongestGap || times.back() > 3600 * kLongestHours) {
      bad_file(codes[i].origin, "timecodes must rise, by {} s at most, for up to {} hours",
               kLongestGap, kLongestHours);
    }
  }
  return times;
}

}  // namespace

void check_layout(const std::string& layout) {
  require(layout == "arkit", R"(Live Link Face needs the layout "arkit", not "{}")", layout);
}

Values from_arkit(std::span<const float> frame, const HeadScale& scale) {
  Values values{};
  std::copy_n(frame.begin(), arkit::kWeights, values.begin());
  // The head's angles rise to its left and upward, but the eyes' to its right and downward.
  values[kHead + kYaw] = scale[kYaw] * frame[arkit::headYaw];
  values[kHead + kPitch] = scale[kPitch] * -frame[arkit::headPitch];
  values[kHead + kRoll] = scale[kRoll] * frame[arkit::headRoll];
  for (const int eye : {kLeftEye, kRightEye}) {
    values[eye + kYaw] = frame[arkit::headYaw] - frame[arkit::gazeYaw];
    values[eye + kPitch] = frame[arkit::gazePitch] - frame[arkit::headPitch];
  }
  return values;
}

std::string packet(const Values& values, std::int64_t frame, const std::string& subject) {
  constexpr char kVersion = 6;
  std::string bytes{kVersion};
  const auto add = [&](std::uint32_t word) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(word >> shift);
  };
  // Some receivers count on a device's ID being a UUID.
  for (const auto& text : {std::string("E3B0D1ED-4EAD-4000-8000-000000000001"), subject}) {
    add(text.size());
    bytes += text;
  }
  add(frame);
  add(0);  // The subframe.
  add(kFrameRate);
  add(1);  // Its denominator.
  bytes += static_cast<char>(values.size());
  for (const float value : values) add(std::bit_cast<std::uint32_t>(value));
  return bytes;
}

CsvWriter::CsvWriter(const std::filesystem::path& path, const HeadScale& scale)
    : file_(path), scale_(scale) {
  file_.write("Timecode,BlendShapeCount");
  for (const int value : kColumns) file_.write("," + name_of(value));
  file_.write("\n");
}

void CsvWriter::write_rows(const Values& next) {
  for (; rows_ * kFrameRate < frames_ * kRowRate; ++rows_) {
    const double share = static_cast<double>(rows_ * kFrameRate % kRowRate) / kRowRate;
    const Values values = between(last_, next, share);
    std::string line = std::format("{:%T}:{:02}.000,{}", std::chrono::seconds(rows_ / kRowRate),
                                   rows_ % kRowRate, values.size());
    for (const int i : kColumns) std::format_to(std::back_inserter(line), ",{:.5f}", values[i]);
    file_.write(line + "\n");
  }
}

void CsvWriter::write(std::span<const float> frame) {
  const Values next = from_arkit(frame, scale_);
  write_rows(next);
  last_ = next;
  ++frames_;
}

void CsvWriter::commit() {
  write_rows(last_);
  file_.commit();
}

std::vector<float> read_take(const Row& header, Table& table) {
  const std::size_t timecode = header.column("Timecode");
  std::array<std::size_t, Values().size()> columns{};
  for (const int value : kColumns) columns.at(value) = header.column(name_of(value));
  std::vector<Timecode> codes;
  std::vector<Values> take;
  while (const auto row = table.next()) {
    codes.push_back(parse_timecode(*row, timecode));
    std::ranges::transform(columns, take.emplace_back().begin(), [&](std::size_t column) {
      return static_cast<float>(row->number(column));
    });
  }
  if (take.empty()) return {};
  const auto times = times_of(codes);
  std::vector<float> motion;
  for (int frame = 0; frame <= times.back() * kFrameRate + 1e-6; ++frame) {
    const double time = static_cast<double>(frame) / kFrameRate;
    const auto next = std::ranges::upper_bound(times, time) - times.begin();
    const arkit::Pose pose =
        to_arkit(next == std::ssize(times)
                     ? take.back()
                     : between(take[next - 1], take[next],
                               (time - times[next - 1]) / (times[next] - times[next - 1])));
    motion.insert(motion.end(), pose.begin(), pose.end());
  }
  return motion;
}

}  // namespace embodiedhead::head::live_link
