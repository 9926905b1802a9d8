#include "stream/scheduler.hpp"

#include "base/clock.hpp"
#include "base/random.hpp"
#include "support.hpp"

using namespace embodiedhead;
using stream::Label;

namespace {

/// Every sample of a frame holds its number: positive for speech, negative for the microphone.
std::vector<float> frame_of(int number) {
  std::vector<float> samples(kFrameSamples, static_cast<float>(number));
  return samples;
}

std::vector<int> numbers_in(const stream::Window& window) {
  std::vector<int> numbers;
  for (std::size_t i = 0; i < window.samples.size(); i += kFrameSamples) {
    REQUIRE(window.samples[i] == window.samples[i + kFrameSamples - 1]);
    numbers.push_back(static_cast<int>(window.samples[i]));
  }
  return numbers;
}

/// The paper's table, row by row.
struct Table {
  std::vector<int> next(int t) {
    const int u = spoken - consumed;
    std::vector<int> window;
    const auto speech = [&](int count) {
      while (count-- > 0) window.push_back(++consumed);
    };
    const auto microphone = [&](int count) {
      while (count-- > 0) window.push_back(-std::max(heard - count, 0));
    };
    if (u >= t) {
      row = 0, speech(t), tail = Label::speak;
    } else if (u > 0 && tail == Label::speak) {
      row = 1, speech(u), microphone(t - u), tail = Label::listen;
    } else if (u > 0) {
      row = 2, microphone(t - u), speech(u), tail = Label::speak;
    } else {
      row = 3, microphone(t), tail = Label::listen;
    }
    return window;
  }

  int heard = 0;
  int spoken = 0;
  int consumed = 0;
  int row = 0;
  Label tail = Label::listen;
};

}  // namespace

TEST_CASE("Any run of pushes gives the windows of the paper's table", "[scheduler]") {
  Random random{GENERATE(1U, 2U, 3U)};
  stream::Scheduler scheduler;
  Table table;
  std::array<int, 4> rows{};
  for (int tick = 0; tick < 150; ++tick) {
    for (auto n = random.below(130); n > 0; --n) scheduler.listen(frame_of(-++table.heard));
    for (auto n = random.chance(0.5) ? random.below(120) : 0; n > 0; --n)
      scheduler.speak(frame_of(++table.spoken));
    const auto frames = static_cast<int>(1 + random.below(100));
    const auto window = scheduler.next(frames);
    const auto expected = table.next(frames);
    REQUIRE(numbers_in(window) == expected);
    REQUIRE(std::ranges::equal(window.labels, expected, [](Label label, int number) {
      return label == (number > 0 ? Label::speak : Label::listen);
    }));
    ++rows.at(table.row);
  }
  CHECK(std::ranges::min(rows) > 5);
}

TEST_CASE("Margins hold the sound on either side, and never the other speaker's past",
          "[scheduler]") {
  stream::Scheduler scheduler({.context = 2, .lookahead = 1});
  for (int n = 1; n <= 9; ++n) scheduler.listen(frame_of(-n));
  CHECK(numbers_in(scheduler.next(3)) == std::vector{-4, -5, -6, -7, -8, -9});
  for (int n = 1; n <= 7; ++n) scheduler.speak(frame_of(n));
  CHECK(numbers_in(scheduler.next(3)) == std::vector{0, 0, 1, 2, 3, 4});
  CHECK(numbers_in(scheduler.pause(2)) == std::vector{0, 0, 0, 0, 0});
  CHECK(numbers_in(scheduler.next(3)) == std::vector{2, 3, 4, 5, 6, 7});
  CHECK(numbers_in(scheduler.next(3)) == std::vector{5, 6, 7, -7, -8, -9});
}
