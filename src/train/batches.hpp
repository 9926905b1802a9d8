#pragma once

#include <map>
#include <optional>

#include "data/feature_cache.hpp"
#include "data/performance.hpp"
#include "motion/coding.hpp"
#include "motion/model.hpp"
#include "train/recipe.hpp"

namespace embodiedhead::train {

/// Windows of one length.
struct Batch {
  motion::Inputs inputs;
  Tensor motion;  ///< [batch, frames, codes]
  Tensor noise;   ///< [batch, frames, codes]
  Tensor time;    ///< [batch]
};

/// A batch depends only on the recipe and its number, so a resumed run sees what it would have.
class Batches {
 public:
  /// Keeps references to all its arguments but the last.
  Batches(const Recipe& recipe, const motion::Coding& coding, const std::vector<data::Take>& takes,
          const std::vector<data::CachedWindow>& windows, std::optional<data::GestureBank> bank);

  Batch training(int64_t step);
  /// The held-out windows, always with the same targets.
  [[nodiscard]] std::vector<Batch> validation() const;

 private:
  struct Targets {
    Tensor codes;      ///< [history + frames, codes], at rest before the take begins
    Tensor labels;     ///< [history + frames]
    Tensor noise;      ///< [frames, codes]
    Tensor magnitude;  ///< [frames, 2]
  };
  using Group = std::vector<const data::CachedWindow*>;

  [[nodiscard]] std::vector<Group> group_windows(bool held_out, Random& random) const;
  [[nodiscard]] std::map<std::size_t, Targets> perform(bool held_out, Random& random) const;
  [[nodiscard]] Batch assemble(const Group& group, const std::map<std::size_t, Targets>& targets,
                               Random& random) const;

  const Recipe* recipe_;
  const motion::Coding* coding_;
  const std::vector<data::Take>* takes_;
  const std::vector<data::CachedWindow>* windows_;
  std::optional<data::GestureBank> bank_;
  int64_t epoch_ = -1;
  std::vector<Group> groups_;
  std::map<std::size_t, Targets> targets_;
};

}  // namespace embodiedhead::train
