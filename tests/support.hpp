#pragma once

#include "nn/runtime.hpp"
#include "stream/animator.hpp"

// LibTorch has a CHECK of its own.
#undef CHECK
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <embodiedhead/embodiedhead.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <vector>

namespace embodiedhead::tests {

using Catch::Matchers::ContainsSubstring;
using Sound = std::vector<float>;

/// The one that EMBODIEDHEAD_TEST_DEVICE names, or else the CPU.
c10::Device device();

/// An engine whose networks are stand-ins: while speaking, jawOpen is the loudness of the frame's
/// sound. While listening, browInnerUp is. The head's yaw sums the noise and the history, so any
/// difference in either shows. Samples beyond 10 make the encoder throw.
Engine stand_in_engine(int threads = 2, bool batched = device().is_cuda());

/// The real networks, small, with seeded random weights in every layer.
stream::Animator::Stages random_stages(nn::Placement placement);

/// 400 Hz, swelling and fading between 0.2 and 0.8.
Sound tone(double seconds, int rate);

std::vector<Frame> advance(Conversation& talk, int frames);
std::vector<float> motion_of(const std::vector<Frame>& frames);
std::vector<Event> finished_events(const std::vector<Frame>& frames);

/// A new folder, removed afterwards.
struct Scratch {
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::filesystem::path file(const std::string& name,
                                           std::string_view contents) const;

  std::filesystem::path path;
};

}  // namespace embodiedhead::tests
