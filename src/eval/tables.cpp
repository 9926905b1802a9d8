#include "eval/tables.hpp"

#include <array>
#include <format>

#include "head/flame.hpp"

namespace embodiedhead::eval {
namespace {

struct Column {
  const char* key;
  const char* title;
  std::array<double, 3> scales;  ///< For DualTalk's expression, jaw and head.
};

constexpr std::array<Column, 5> kPaperColumns{{{"lve", "LVE mm", {1e3}},
                                               {"fdd", "FDD mm", {1e3}},
                                               {"mod", "MOD mm", {1e3}},
                                               {"ba", "BA", {1}},
                                               {"sid", "SID", {1}}}};
constexpr std::array<Column, 6> kDualTalkColumns{
    {{"fd", "FD", {1, 1e3, 1e2}},
     {"p_fd", "P-FD", {1, 1e3, 1e2}},
     {"mse", "MSE", {10, 1e3, 1e2}},
     {"sid", "SID", {1, 1, 1}},
     {"rpcc", "rPCC", {1e2, 10, 10}},
     {"sid_fitted_on_truth", "SID on truth", {1, 1, 1}}}};

struct Published {
  std::string_view split;
  const char* method;
  std::array<std::array<double, 5>, 3> groups;
};

// From the EmbodiedHead paper.
constexpr std::array<Published, 2> kPaperRows{
    {{"test", "DualTalk", {{{7.94, 1.95, 2.84, 0.42, 2.47}}}},
     {"test", "EmbodiedHead", {{{7.18, 1.74, 2.57, 0.39, 2.67}}}}}};
// From the TIMAR paper, which ran DualTalk's released checkpoint.
// clang-format off
constexpr std::array<Published, 4> kDualTalkRows{{
    {"test", "DualTalk", {{{11.26, 12.41, 4.20, 3.28, 4.84}, {1.67, 1.78, 1.20, 2.27, 1.23}, {3.29, 3.53, 1.92, 1.77, 2.18}}}},
    {"test", "TIMAR",    {{{8.97,  9.93,  3.58, 3.53, 4.12}, {1.57, 1.65, 1.07, 2.35, 1.22}, {3.08, 3.28, 1.61, 1.85, 2.18}}}},
    {"ood",  "DualTalk", {{{21.31, 22.56, 6.53, 2.81, 6.79}, {2.75, 2.85, 1.63, 1.97, 1.70}, {5.13, 5.40, 2.67, 1.43, 3.02}}}},
    {"ood",  "TIMAR",    {{{20.23, 21.34, 6.17, 2.93, 6.26}, {2.56, 2.66, 1.48, 2.04, 1.52}, {4.50, 4.72, 2.18, 1.52, 2.77}}}}}};
// clang-format on

std::string cell(const Results& results, const std::string& pointer, double scale) {
  const Results::json_pointer place(pointer);
  if (!results.contains(place)) return "-";
  std::string text = std::format("{:.2f}", scale * results[place].get<double>());
  if (const Results::json_pointer spread("/spread" + pointer); results.contains(spread)) {
    text += std::format("±{:.2f}", scale * results[spread].get<double>());
  }
  return text;
}

template <typename Cells, typename Text>
std::string row(const std::string& title, const Cells& cells, const Text& text) {
  std::string line = std::format("{:32}", title);
  for (const auto& item : cells) line += std::format("{:>14}", text(item));
  return line + "\n";
}

std::string published_rows(std::span<const Published> rows, const std::string& split,
                           std::size_t group) {
  std::string text;
  for (const Published& published : rows) {
    if (published.split != split && (split == "test" || split == "ood")) continue;
    text +=
        row(std::format("  {}, {} (published)", published.method, published.split),
            published.groups.at(group), [](double value) { return std::format("{:.2f}", value); });
  }
  return text;
}

std::string paper_table(const Results& results, const std::string& split) {
  std::string text =
      row("EmbodiedHead's metrics", kPaperColumns, [](const Column& c) { return c.title; });
  for (const std::string part : {"speaking", "listening", "all"}) {
    text += row("  " + part + " frames", kPaperColumns, [&](const Column& column) {
      return cell(results, std::format("/paper/{}/{}", part, column.key), column.scales[0]);
    });
  }
  return text + published_rows(kPaperRows, split, 0);
}

std::string dualtalk_table(const Results& results, const std::string& split,
                           const std::string& group, std::size_t index) {
  if (!results["dualtalk"]["mse"].contains(group)) return "";
  const std::string text =
      "\n" +
      row("DualTalk's metrics: " + group, kDualTalkColumns,
          [&](const Column& column) {
            const double scale = column.scales.at(index);
            return scale == 1 ? column.title : std::format("{} x{}", column.title, scale);
          }) +
      row("  all frames", kDualTalkColumns, [&](const Column& column) {
        return cell(results, std::format("/dualtalk/{}/{}", column.key, group),
                    column.scales.at(index));
      });
  // The published jaw has three angles, so it is no match for the opening alone.
  return group == "jaw_opening" ? text : text + published_rows(kDualTalkRows, split, index);
}

std::string notes(const Results& results) {
  std::string text;
  if (!results.contains("/paper/all/lve"_json_pointer)) {
    text += std::format("LVE, FDD and MOD need FLAME: {}.\n", head::kHowToGetFlame);
  }
  if (results["clips_with_partner"] != results["clips"]) {
    text += std::format("P-FD and rPCC need the partner's .npz, which {} of the clips have.\n",
                        results["clips_with_partner"].dump());
  }
  if (results.contains("conditions")) {
    for (const auto& [name, source] : results["conditions"].items()) {
      text += std::format("The {} is {}.\n", name, source.get<std::string>());
    }
  }
  for (const auto& [name, reason] : results["skipped"].items()) {
    text += std::format("Skipped {}: {}.\n", name, reason.get<std::string>());
  }
  return text;
}

}  // namespace

std::string as_tables(const Results& results, const std::string& split) {
  std::string text = std::format("{} clips", results["clips"].dump());
  if (results.contains("spread")) {
    text += std::format("; ± is the standard deviation over {} seeds", results["seeds"].dump());
  }
  if (results.contains("arkit")) {
    text += std::format("\nThis model speaks ARKit, not FLAME, and is {}.",
                        results["arkit"].get<std::string>());
  }
  if (results.contains("conversion_residual")) {
    text +=
        std::format(" The fit's residual is {} mm.", cell(results, "/conversion_residual", 1e3));
  }
  text += "\n\n" + paper_table(results, split);
  for (const auto& [group, index] :
       {std::pair{"exp", 0}, {"jaw", 1}, {"jaw_opening", 1}, {"head", 2}}) {
    text += dualtalk_table(results, split, group, index);
  }
  return text + "\n" + notes(results);
}

}  // namespace embodiedhead::eval
