#include "head/layout.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "head/arkit.hpp"

namespace embodiedhead::head {
namespace {

using Groups = std::initializer_list<std::pair<const char*, int>>;

std::vector<Layout::Value> numbered_values(Groups groups) {
  std::vector<Layout::Value> values;
  for (const auto& [group, count] : groups) {
    for (int i = 0; i < count; ++i) values.push_back({std::format("{}{}", group, i), group});
  }
  return values;
}

Layout arkit_layout() {
  auto values = numbered_values({{"eyes", 14},
                                 {"mouth", 27},
                                 {"brows", 5},
                                 {"cheeks", 6},
                                 {"rotation", 3},
                                 {"translation", 3},
                                 {"gaze", 2}});
  for (std::size_t i = 0; i < values.size(); ++i) values[i].name = arkit::kNames.at(i);
  return {"arkit", values, arkit::settle};
}

Layout flame_layout() {
  return {"flame",
          numbered_values(
              {{"expression", 100}, {"jaw", 3}, {"eyes", 6}, {"rotation", 3}, {"translation", 3}}),
          [](std::span<float>) {}};
}

Layout dualtalk_layout() {
  return {"dualtalk", numbered_values({{"expression", 50}, {"jaw", 3}, {"rotation", 3}}),
          [](std::span<float>) {}};
}

int position(const Layout& layout, std::string_view word, const auto& word_of) {
  const auto found = std::ranges::find(layout.values, word, word_of);
  require(found != layout.values.end(), R"(the {} layout has no "{}")", layout.name, word);
  return static_cast<int>(found - layout.values.begin());
}

}  // namespace

int Layout::index(std::string_view value) const {
  return position(*this, plain_word(value),
                  [](const Value& each) { return lower_case(each.name); });
}

bool Layout::has(std::string_view group) const {
  return std::ranges::find(values, group, &Value::group) != values.end();
}

int Layout::start(std::string_view group) const { return position(*this, group, &Value::group); }

std::span<const Layout> layouts() {
  static const std::array all{arkit_layout(), flame_layout(), dualtalk_layout()};
  return all;
}

const Layout& find_layout(std::string_view name) {
  const auto found = std::ranges::find(layouts(), plain_word(name), &Layout::name);
  require(found != layouts().end(), R"(unknown motion layout "{}"; use arkit, flame or dualtalk)",
          name);
  return *found;
}

}  // namespace embodiedhead::head
