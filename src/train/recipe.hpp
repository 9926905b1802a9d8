#pragma once

#include <map>
#include <string>

#include "api/model_folder.hpp"
#include "data/config.hpp"

namespace embodiedhead::train {

/// The defaults are the paper's Stage I.
struct Schedule {
  std::int64_t steps = 80'000;
  std::int64_t warm_up = 2'000;
  double rate = 6e-4;
  double weight_decay = 0.01;
  /// Frame and history tokens in one step, so that batches of short windows hold more of them.
  std::int64_t batch_tokens = std::int64_t{64} * 120;
  /// The share of the running average of the weights, which is what is saved, kept at each step.
  double averaging = 0.998;
  std::int64_t checkpoint_every = 500;
  std::uint64_t seed = 0;
};
EMBODIEDHEAD_SETTINGS(Schedule, steps, warm_up, rate, weight_decay, batch_tokens, averaging,
                      checkpoint_every, seed)

struct LossConfig {
  /// The weight of each of the layout's groups.
  std::map<std::string, double> groups;
  /// Of the squared frame-to-frame change of head rotation and translation.
  double smoothness = 0.1;
  /// The most noise added to the history, which when serving is the model's own imperfect output.
  float history_noise = 0;
  float feature_dropout = 0;
};
EMBODIEDHEAD_SETTINGS(LossConfig, groups, smoothness, history_noise, feature_dropout)

struct Recipe {
  ModelConfig model;
  data::DataConfig data;
  LossConfig loss;
  Schedule schedule;
};
EMBODIEDHEAD_SETTINGS(Recipe, model, data, loss, schedule)

}  // namespace embodiedhead::train
