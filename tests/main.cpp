#include <iostream>

#include "support.hpp"

#include <catch2/catch_session.hpp>

// x265 leaks as it encodes a test's HEIC photo. The product never encodes one.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __lsan_default_suppressions() { return "leak:x265_malloc"; }

int main(int argc, char** argv) {
  try {
    embodiedhead::tests::device();
  } catch (const std::exception& error) {
    std::cout << "Skipped: " << error.what() << '\n';
    return 4;  // As Catch2 does when every test is skipped.
  }
  return Catch::Session().run(argc, argv);
}
