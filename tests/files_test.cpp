#include "base/files.hpp"

#include "api/model_folder.hpp"
#include "api/resampler.hpp"
#include "head/motion_csv.hpp"
#include "media/turns.hpp"
#include "motion/transformer.hpp"
#include "support.hpp"
#include "train/optimiser.hpp"

using namespace embodiedhead;
using namespace embodiedhead::tests;

TEST_CASE("An unfinished file leaves the earlier one alone, and nothing else", "[files]") {
  const Scratch scratch;
  const auto path = scratch.file("out.csv", "earlier");
  PendingFile(path).write("half of the lat");
  CHECK(read_bytes(path) == "earlier");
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
               "0,08;0,2;speak\n0,12;0,16;listen\n",
               "sep=,\nStart (s),End (s),Label\n\"0,08\",\"0,2\",speak\r+0.12,1.6e-1,listen");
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

TEST_CASE("Motion is refused if its numbers or its rate could be misread", "[files]") {
  const Scratch scratch;
  const auto read = [&](double step, const std::string& value) {
    std::string text = "Seconds";
    for (const auto& column : head::find_layout("dualtalk").values) text += "," + column.name;
    for (const int frame : {0, 1, 2, 7, 8}) {
      text += std::format("\r\n{}", frame * step);
      for (int i = 0; i < 56; ++i) text += "," + value;
    }
    return head::read_motion_csv(scratch.file("motion.csv", text)).values;
  };
  CHECK(read(0.04, "\"0,5\"") == std::vector(std::size_t{5} * 56, 0.5F));
  CHECK_THROWS_WITH(read(0.04, "0,5"), ContainsSubstring("csv:2: has 113 fields"));
  CHECK_THROWS_WITH(read(0.04, "1e39"), ContainsSubstring("not a number"));
  CHECK_THROWS_WITH(read(1 / 30.0, "0"), ContainsSubstring("0.033 s apart"));
}

TEST_CASE("Settings mean the same however they were typed", "[files]") {
  const Scratch scratch;
  const auto path =
      scratch.file("recipe.json",
                   "\xEF\xBB\xBF// Mine.\r\n\r\n"
                   R"({"Model": {"Layout": "ARKit ", "encoder": {"sha256": {"README.md": "AB"}}},
                         "data": {"corpora": [{"folder": "Talks", "targets": "Phones"}]},
                         "SCHEDULE": {"steps": 1e3}})");
  const train::Recipe recipe = train::read_recipe(path);
  CHECK(recipe.model.layout == "arkit");
  CHECK(recipe.model.encoder.sha256.at("README.md") == "ab");
  CHECK(recipe.data.corpora.at(0).folder == "Talks");
  CHECK(recipe.data.corpora.at(0).targets == "phones");
  CHECK(recipe.schedule.steps == 1000);
}

TEST_CASE("A mistake in model.json is named", "[files]") {
  const Scratch scratch;
  const auto [text, cause] = GENERATE(
      std::pair(R"({"motion": {"WIDHT": 64}})", R"(unknown key "widht"; did you mean "width")"),
      std::pair(R"({"format": 2, "new": 1})", "newer"),
      std::pair(R"({"motion": {"width": "64"}})", "motion.width: type must be number"),
      std::pair(R"({"motion": {"blocks": 2.5}})", "motion.blocks cannot be 2.5"),
      std::pair(R"({"motion": {"codes": [{}, {"values": "jawOpen"}]}})", "motion.codes.values: "),
      std::pair(R"({"format": true})", "format cannot be true"),
      std::pair(R"({"motion": {"scales": {"eyes": 1e99}}})", "motion.scales.eyes cannot be"),
      std::pair(R"({"layout": "flame", "layout": "arkit"})", R"("layout" is given twice)"),
      std::pair(R"({"motion": {"codes": [{"values": ["jaw"]}]}})", R"(has no "jaw")"),
      std::pair("{\n\"layout\": \"arkit\",\n}", "line 3"),
      std::pair("[]", "expected a JSON object"), std::pair("", "is empty"));
  CHECK_THROWS_WITH(open_model(scratch.file("model.json", text).parent_path()),
                    ContainsSubstring("model.json: ") && ContainsSubstring(cause));
}

TEST_CASE("Tensors are stored aligned, and may not overlap", "[files]") {
  const Scratch scratch;
  const auto path = scratch.path / "tensors";
  nn::write_safetensors(path, {{"a", at::ones(3, at::kByte)}, {"b", at::ones(1)}});
  std::string bytes = read_bytes(path);
  CHECK_THAT(bytes, ContainsSubstring(R"("b":{"data_offsets":[0,4])"));
  bytes.replace(bytes.find("[4,7]"), 5, "[3,6]");
  CHECK_THROWS_WITH(nn::SafetensorsFile(scratch.file("tensors", bytes)),
                    ContainsSubstring("overlap"));
}

TEST_CASE("A checkpoint of format 1 opens whole", "[files]") {
  const Scratch scratch;
  const nn::SafetensorsFile stored(SOURCE_FOLDER "/tests/fixtures/format-1/checkpoint.safetensors");
  const train::Recipe recipe = train::recipe_of_checkpoint(stored.path());
  auto weights = nn::Weights::trainable(1, {});
  const motion::FlowTransformer model(recipe.model.motion, {2, 2, 8}, weights);
  train::Optimiser optimiser(weights.parameters(), recipe.schedule);
  optimiser.restore(stored.path());
  CHECK(optimiser.steps_taken() == 200);
  CHECK(recipe.schedule.rate == 0.01);

  optimiser.save(scratch.path / "again", recipe);
  const nn::SafetensorsFile again(scratch.path / "again");
  for (const auto& [name, parameter] : weights.parameters()) {
    for (const std::string part : {"weights.", "first_moments.", "second_moments.", "average."}) {
      const auto shape = parameter.sizes();
      CHECK(again.read(part + name, shape).equal(stored.read(part + name, shape)));
    }
  }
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
