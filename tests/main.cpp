#include <iostream>

#include "support.hpp"

#include <catch2/catch_session.hpp>

int main(int argc, char** argv) {
  try {
    embodiedhead::tests::device();
  } catch (const std::exception& error) {
    std::cout << "Skipped: " << error.what() << '\n';
    return 4;  // As Catch2 does when every test is skipped.
  }
  return Catch::Session().run(argc, argv);
}
