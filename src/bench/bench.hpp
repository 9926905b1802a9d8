#pragma once

#include <embodiedhead/engine.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <vector>

/// Each case times one thing, and returns its named figures.
namespace embodiedhead::bench {

using Figures = nlohmann::ordered_json;
using Clock = std::chrono::steady_clock;

/// The vector rasteriser beside its scalar oracle, each on one thread.
Figures rasteriser(int size);
/// The encoder and four steps at the paper's sizes, with random weights, on 100-frame windows.
Figures paper_motion(const EngineOptions& options);
/// The same for a model's own stages.
Figures model_motion(const EngineOptions& options);
/// A conversation's frames, with and without pixels, and its share of a core while it listens.
Figures conversation(const Engine& engine, ConversationOptions options);
/// `count` conversations that take turns with a user, each on its own thread and the real clock.
Figures crowd(const Engine& engine, ConversationOptions options, int count);
/// From the first push to the first sample that a `Player` gives out, on the real clock.
Figures latency(const Engine& engine, ConversationOptions options, int trials,
                const ProgressCallback& progress);

/// What is running the work.
Figures machine(const EngineOptions& options);

inline double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <typename Work>
double time_once(const Work& work) {
  const auto start = Clock::now();
  work();
  return milliseconds_since(start);
}

}  // namespace embodiedhead::bench
