#pragma once

#include <c10/util/Half.h>

#include <cmath>

#include "base/grid.hpp"

/// GPU jobs that each stand for three tensor operations. At serving sizes a kernel's cost is its
/// launch, and the transformer does these hundreds of times in a window.
namespace embodiedhead::nn {

/// [batch, tokens, width], with each token's values side by side.
struct Rows {
  const c10::Half* data;
  std::int64_t batch_stride;
  std::int64_t token_stride;

  [[nodiscard]] EMBODIEDHEAD_PORTABLE const c10::Half* at(int row, int tokens) const {
    return data + row / tokens * batch_stride + row % tokens * token_stride;
  }
};

struct Modulate {
  static constexpr int kThreads = 128;
  using Shared = char;

  Rows x, shift, scale;
  int rows, tokens, width;
  c10::Half* output;

  template <typename Grid>
  void run(const Grid& grid) const {
    grid.blocks(rows, *this);
  }

  template <typename Block>
  EMBODIEDHEAD_PORTABLE void operator()(const Block& block, Shared&) const {
    const auto row = static_cast<int>(block.index);
    const c10::Half* values = x.at(row, tokens);
    const auto mean_of = [&](const auto& term) {
      const float total = block.sum([&](int thread) {
        float part = 0;
        for (int i = thread; i < width; i += kThreads) part += term(values[i]);
        return part;
      });
      return total / static_cast<float>(width);
    };
    const float mean = mean_of([](float value) { return value; });
    const float variance = mean_of([&](float value) { return (value - mean) * (value - mean); });
    const float gain = 1 / std::sqrt(variance + 1e-5F);
    block.each([&](int thread) {
      for (int i = thread; i < width; i += kThreads) {
        output[block.index * width + i] =
            (values[i] - mean) * gain * (1.0F + scale.at(row, tokens)[i]) +
            shift.at(row, tokens)[i];
      }
    });
  }
};

struct Rotate {
  Rows x, cosine, sine;
  int rows, tokens, width, head_width;
  c10::Half* output;

  template <typename Grid>
  void run(const Grid& grid) const {
    grid.each(std::int64_t{rows} * width, *this);
  }

  EMBODIEDHEAD_PORTABLE void operator()(std::int64_t index) const {
    const int row = static_cast<int>(index) / width;
    const int i = static_cast<int>(index) % width;
    const int place = i % head_width;
    const float own = x.at(row, tokens)[i];
    const float partner = x.at(row, tokens)[i - place + (place + head_width / 2) % head_width];
    output[index] = own * cosine.at(row, tokens)[place] + partner * sine.at(row, tokens)[place];
  }
};

}  // namespace embodiedhead::nn
