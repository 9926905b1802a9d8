#include "base/files.hpp"

#include "api/model_folder.hpp"
#include "api/resampler.hpp"
#include "media/turns.hpp"
#include "support.hpp"

using namespace embodiedhead;
using namespace embodiedhead::tests;

TEST_CASE("An unfinished file leaves the earlier one alone, and nothing else", "[files]") {
  const Scratch scratch;
  const auto path = scratch.file("out.csv", "earlier");
  PendingFile(path).write("half of the lat");
  CHECK(read_text(path) == "earlier");
  CHECK(std::distance(std::filesystem::directory_iterator(scratch.path), {}) == 1);
}

TEST_CASE("Labels mean the same however they were saved", "[files]") {
  const Scratch scratch;
  const std::string text =
      GENERATE("0.08 0.2 speak\n0.12 0.16 listen\n",
               "0.080000\t0.200000\tspeak\n\\\t100\t900\n0.12\t0.16\tlisten",
               "\xEF\xBB\xBF"
               "0.08 0.2 Speak\r\n\r\n  0.12   0.16  LISTEN \r\n",
               "0,08\t0,2\tspeak\n0,12\t0,16\tlisten\n", "0,08 0,2 speak\r0,12 0,16 listen\r",
               "start,end,label\n0.08, 0.2, \"speak\"\n,,\n0.12,0.16,listen,\n",
               "0,08;0,2;speak\n0,12;0,16;listen\n");
  media::Turns turns(6);
  media::apply_labels(scratch.file("labels.txt", text), turns);
  CHECK(turns == media::Turns{false, false, true, false, true, false});
}

TEST_CASE("A bad label is named by its line", "[files]") {
  const Scratch scratch;
  media::Turns turns(6);
  const auto [text, cause] =
      GENERATE(std::pair("0 1 speak\n1 2 talk", "labels.txt:2: the label"),
               std::pair("2 1 speak", "forward"), std::pair("0 nan speak", "not a number"),
               std::pair("0 1", "3 fields"));
  CHECK_THROWS_WITH(media::apply_labels(scratch.file("labels.txt", text), turns),
                    ContainsSubstring(cause));
}

TEST_CASE("Turns cover the voice and its short pauses, at any gain", "[files]") {
  const float gain = GENERATE(1.0F, 0.03F);
  std::vector<float> levels(200, 0.002F * gain);
  for (const int start : {50, 75, 150}) std::fill_n(levels.begin() + start, 15, 0.2F * gain);
  const auto turns = media::turns_from_levels(levels);
  for (const int frame : {49, 70, 91, 155}) CHECK(turns[frame]);
  for (const int frame : {0, 40, 120, 199}) CHECK_FALSE(turns[frame]);
}

TEST_CASE("model.json names an unknown key, and refuses a newer format", "[files]") {
  const Scratch scratch;
  const auto read = [&](const char* text) {
    return open_model(scratch.file("model.json", text).parent_path()).config;
  };
  CHECK(read("\xEF\xBB\xBF{\r\n\"motion\": {\"width\": 64}}").motion.width == 64);
  CHECK_THROWS_WITH(read(R"({"motion": {"widht": 64}})"),
                    ContainsSubstring(R"(did you mean "width")"));
  CHECK_THROWS_WITH(read(R"({"format": 2, "new": 1})"), ContainsSubstring("newer"));
}

TEST_CASE("Resampling keeps a tone's length, phase and level", "[files]") {
  const int rate = GENERATE(8000, 22050, 96000);
  const Sound converted = resample(tone(1, rate), rate, 16000);
  const Sound expected = tone(1, 16000);
  REQUIRE(converted.size() == expected.size());
  float worst = 0;
  for (std::size_t i = 200; i < 15800; ++i)
    worst = std::max(worst, std::abs(converted[i] - expected[i]));
  CHECK(worst < 2e-3F);
}
