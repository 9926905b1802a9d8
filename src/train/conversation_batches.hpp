#pragma once

#include <map>

#include "base/workers.hpp"
#include "data/dualtalk.hpp"
#include "speech/hubert.hpp"
#include "train/batches.hpp"
#include "train/trainer.hpp"

namespace embodiedhead::train {

/// Batches from recorded conversations. Their features would fill hundreds of gigabytes, so each
/// batch's clips are read from disk, a step ahead, and encoded when it is used.
class ConversationBatches final : public Batches {
 public:
  ConversationBatches(const Recipe& recipe, const Run& run, nn::Placement placement);

  Batch training(int64_t step) override;
  std::vector<Batch> validation() override;

 private:
  using Key = std::tuple<std::string, int64_t, int64_t>;  ///< A clip's name, a start and a length.
  struct Example {
    Key key;
    Tensor samples;
    Tensor codes;   ///< [history + frames, codes]
    Tensor labels;  ///< [history + frames]
    Tensor reference;
    Tensor magnitude;
  };
  using Reading = std::vector<std::future<Example>>;

  [[nodiscard]] Example read(const data::Clip& clip, int64_t frames, std::uint64_t seed) const;
  Reading start_reading(const std::vector<data::Clip>& clips, Random random);
  Tensor features(const std::vector<Example>& examples);
  Batch assemble(Reading reading, Random& random);

  Recipe recipe_;
  motion::Coding coding_;
  at::Device device_;
  std::vector<data::Clip> training_;
  std::vector<data::Clip> held_out_;
  std::unique_ptr<speech::Hubert> encoder_;
  std::map<Key, Tensor> encoded_;  ///< Kept only for a data set of a few clips.
  int64_t next_step_ = -1;
  Reading next_;
  Workers readers_;  ///< Last, so that they stop before anything that they use goes.
};

}  // namespace embodiedhead::train
