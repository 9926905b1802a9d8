#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <random>
#include <vector>

namespace embodiedhead {

/// Random numbers that are the same with every standard library, unlike `<random>`'s distributions.
class Random {
 public:
  /// Each list of keys, such as {seed, step}, gives a stream of its own.
  Random(std::initializer_list<std::uint64_t> keys) : engine_(seeded(keys)) {}

  std::uint64_t bits() { return engine_(); }
  float uniform(float low = 0, float high = 1) {
    return low + (high - low) * static_cast<float>(engine_() >> 40U) * 0x1p-24F;
  }
  bool chance(float probability) { return uniform() < probability; }
  std::size_t below(std::size_t count) { return engine_() % count; }
  float normal() {
    const float radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(uniform(0, 2 * std::numbers::pi_v<float>));
  }
  std::vector<float> normals(std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = normal();
    return values;
  }
  template <typename T>
  const T& pick(const std::vector<T>& items) {
    return items[below(items.size())];
  }
  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  static std::mt19937_64 seeded(std::initializer_list<std::uint64_t> keys) {
    std::vector<std::uint32_t> words;
    for (const auto key : keys) {
      words.push_back(static_cast<std::uint32_t>(key));
      words.push_back(static_cast<std::uint32_t>(key >> 32U));
    }
    std::seed_seq sequence(words.begin(), words.end());
    return std::mt19937_64(sequence);
  }

  std::mt19937_64 engine_;
};

}  // namespace embodiedhead
