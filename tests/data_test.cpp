#include "data/performance.hpp"
#include "support.hpp"

using namespace embodiedhead;
using enum head::arkit::Value;

TEST_CASE("Lips shut on a bilabial wherever it falls between frames", "[data]") {
  for (int step = 0; step < 8; ++step) {
    const float at = 0.6F + 0.005F * static_cast<float>(step);
    const auto narrowest = [&](const char* consonant) {
      const std::vector<data::Phone> phones{
          {0.4, at, "aa"}, {at, at + 0.04F, consonant}, {at + 0.04F, 0.9, "aa"}};
      const auto poses = data::lips_from_phones(phones, 40);
      CHECK(data::lip_gap(poses.front()) == 0);
      CHECK(data::lip_gap(poses.back()) == 0);
      return data::lip_gap(std::ranges::min(std::span(poses).subspan(12, 9), {}, data::lip_gap));
    };
    CHECK(narrowest("b") < 0.005F);
    CHECK(narrowest("d") > 0.06F);
  }
}

TEST_CASE("A consonant takes the rounding of the vowel that follows", "[data]") {
  const auto pucker_before = [](const char* vowel) {
    const std::vector<data::Phone> phones{{0.2, 0.3, "t"}, {0.3, 0.5, vowel}};
    return data::lips_from_phones(phones, 20)[6][mouthPucker];
  };
  CHECK(pucker_before("uw") > 0.4F);
  CHECK(pucker_before("iy") == 0);
}

TEST_CASE("A performance nods only after phrases that it listened to", "[data]") {
  // Two seconds of sound, then two of silence, for ten minutes.
  data::Take take;
  for (int i = 0; i < 150; ++i) {
    const auto start = static_cast<float>(4 * i);
    take.phones.push_back({start, start + 2, "s"});
  }
  take.windows.assign(1500, 10);
  take.motion = data::Track::Zero(kValues, 15000);
  for (int i = 0; i < 15000; ++i) take.motion(jawOpen, i) = i % 100 < 50 ? 0.3F : 0;
  const data::Track still = data::Track::Zero(kValues, 200);
  Random random{1};
  const auto played = data::improvise(take, {{still}, {still}, {1}, {1}}, random);

  int after_phrases = 0;
  int elsewhere = 0;
  for (int i = 3; i < 15000; ++i) {
    const bool listening = played.labels(i) < 0;
    if (played.labels.middleCols(i - 3, 4).maxCoeff() < 0)
      REQUIRE(played.motion(jawOpen, i) < 0.01F);
    if (played.motion(headPitch, i) < 0.5F) continue;
    CHECK(listening);
    ++(i % 100 >= 50 && i % 100 < 60 ? after_phrases : elsewhere);
  }
  CHECK(after_phrases > 10);
  CHECK(elsewhere < 4);
  // Tying events to the noise must leave it standard normal.
  CHECK(std::abs(played.noise.row(eyeBlinkLeft).mean()) < 0.03F);
  CHECK(std::abs(played.noise.row(eyeBlinkLeft).square().mean() - 1) < 0.04F);
}
