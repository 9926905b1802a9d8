#include "base/files.hpp"
#include "base/random.hpp"
#include "fuzz/targets.hpp"
#include "support.hpp"

using namespace embodiedhead;
using namespace embodiedhead::tests;

TEST_CASE("Parsers take or refuse the fuzzer's corpus, whole and damaged", "[fuzz]") {
  const Scratch scratch;
  Random random{0};
  for (const auto target : fuzz::target_names()) {
    const auto files =
        list_files(std::filesystem::path(SOURCE_FOLDER) / "tests/fuzz/corpus" / target);
    REQUIRE_FALSE(files.empty());
    for (const auto& path : files) {
      CAPTURE(path);
      std::string bytes = read_bytes(path);
      CHECK(fuzz::run_target(target, bytes, scratch.path) ==
            !path.filename().string().starts_with("bad-"));
      for (int i = 0; i < 4; ++i) {
        CHECK_NOTHROW(
            fuzz::run_target(target, bytes.substr(0, random.below(bytes.size())), scratch.path));
        bytes[random.below(bytes.size())] = static_cast<char>(random.bits());
        CHECK_NOTHROW(fuzz::run_target(target, bytes, scratch.path));
      }
    }
  }
}
