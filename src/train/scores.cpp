#include "train/scores.hpp"

#include <ctime>
#include <set>

#include "base/clock.hpp"
#include "eval/metrics.hpp"
#include "eval/predict.hpp"
#include "speech/loudness.hpp"

namespace embodiedhead::train {
namespace {

using data::Track;
using stream::Label;
using Figures = nlohmann::ordered_json;

class Rehearsal {
 public:
  Rehearsal(std::unique_ptr<const motion::MotionModel> model, const Recipe& recipe,
            const stream::Sampling& sampling)
      : animator_({.model = std::move(model),
                   .coding = recipe.model.coding(),
                   .history_frames = recipe.model.motion.history_frames(),
                   .shape_values = recipe.model.motion.shape_values}),
        by_loudness_(recipe.model.listens_by_loudness),
        sampling_(sampling) {}

  /// One take's windows, to its motion.
  Track play(std::span<const data::CachedWindow> windows, Label label) {
    stream::Request request = animator_.at_rest({});
    request.sampling = sampling_;
    std::vector<float> codes = request.history;
    const auto history = std::ssize(codes);
    for (const auto& window : windows) {
      request.window.labels.assign(window.frames, label);
      request.history.assign(codes.end() - history, codes.end());
      Tensor features = window.features.unsqueeze(0).to(at::kFloat);
      if (by_loudness_) {
        features = speech::listen_by_loudness(features, window.loudness.unsqueeze(0),
                                              stream::signs(request.window.labels).unsqueeze(0));
      }
      request.first_frame = frames_;
      const std::clock_t began = std::clock();
      std::ranges::copy(animator_.animate(request, features), std::back_inserter(codes));
      ticks_ += std::clock() - began;
      frames_ += window.frames;
      auto& labels = request.history_labels;
      labels.insert(labels.end(), window.frames, label);
      labels.erase(labels.begin(), labels.begin() + window.frames);
    }
    return data::to_track(
        eval::decode(animator_.stages().coding, std::span(codes).subspan(history)));
  }

  [[nodiscard]] double frames_per_second() const {
    return static_cast<double>(frames_) * CLOCKS_PER_SEC / static_cast<double>(ticks_);
  }

 private:
  stream::Animator animator_;
  bool by_loudness_;
  stream::Sampling sampling_;
  int64_t frames_ = 0;
  std::clock_t ticks_ = 0;
};

/// Values gathered from many takes, by what they are of.
using Gathered = std::map<std::string, std::vector<Tensor>>;

Tensor gaps_of(const Track& motion) { return to_tensor(data::lip_gaps(motion)); }

void gather_lips(const data::Take& take, const Track& motion, Gathered& all) {
  using enum head::arkit::Value;
  static const std::map<std::string, std::set<std::string>> kinds{
      {"shut", {"p", "b", "m"}},
      {"parted", {"t", "d", "n", "k", "g"}},
      {"rounded", {"uw", "w", "ow"}},
      {"spread", {"iy", "ey", "ae"}}};
  const Tensor gaps = gaps_of(motion);
  const Tensor widths =
      data::frames_of(motion.row(mouthStretchLeft) - motion.row(mouthPucker)).flatten();
  const Tensor paused = at::ones_like(gaps, at::kBool);
  for (const data::Phone& phone : take.phones) {
    const auto during = [&](const Tensor& curve, float margin) {
      return curve.slice(0, std::max(std::lround((phone.start - margin) * kFrameRate), 0L),
                         std::lround((phone.end + margin) * kFrameRate) + 1);
    };
    if (phone.is_speech()) during(paused, 0.3F).fill_(false);
    for (const auto& [kind, phones] : kinds) {
      if (!phones.contains(phone.name)) continue;
      const Tensor values =
          kind == "shut" || kind == "parted" ? during(gaps, 0.02F) : during(widths, 0);
      if (values.numel() > 0) all[kind].push_back(values.min().view(1));
    }
  }
  all["gap"].push_back(gaps);
  all["true_gap"].push_back(gaps_of(take.motion));
  all["paused_gap"].push_back(gaps.index({paused}));
}

/// The chance that one of `lower` is below one of `higher`.
double auc(const Tensor& lower, const Tensor& higher) {
  return ((higher.unsqueeze(1) - lower).sign().mean().item<double>() + 1) / 2;
}

Figures lip_figures(const Gathered& all) {
  const auto of = [&](const char* name) {
    return all.contains(name) ? at::cat(all.at(name)) : at::empty(0);
  };
  return {{"seconds", of("gap").numel() / kFrameRate},
          {"closure_auc", auc(of("shut"), of("parted"))},
          {"rounding_auc", auc(of("rounded"), of("spread"))},
          {"gap_correlation", eval::correlation(of("gap"), of("true_gap"))},
          {"gap_in_pauses", of("paused_gap").mean().item<double>()},
          {"gap_listening", of("listening_gap").mean().item<double>()}};
}

void gather_head(const data::Take& take, const Track& motion, const head::Layout& layout,
                 Gathered& all) {
  const Tensor ours = eval::head_beats(motion, layout);
  const Tensor theirs = eval::head_beats(take.motion, layout);
  if (const auto alignment =
          eval::beat_alignment(ours, theirs, at::ones(motion.cols(), at::kBool))) {
    all["beats"].push_back(at::tensor(*alignment));
  }
  for (const auto& [name, track] : {std::pair{"turns", &motion}, {"true_turns", &take.motion}}) {
    const Tensor turns = data::frames_of(*track).narrow(1, layout.start("rotation"), 3);
    all[name].push_back(turns - turns.mean(0));  // Where the camera stood is no part of it.
  }
}

Figures head_figures(const Gathered& all) {
  constexpr int kClusters = 10;
  const Tensor truth = at::cat(all.at("true_turns"));
  Figures figures{{"seconds", truth.size(0) / kFrameRate}};
  if (truth.size(0) >= kClusters)
    figures["sid"] = eval::cluster_entropy(truth, at::cat(all.at("turns")), kClusters, 1e-8);
  if (all.contains("beats"))
    figures["beat_alignment"] = at::cat(all.at("beats")).mean().item<double>();
  return figures;
}

}  // namespace

Figures score(std::unique_ptr<const motion::MotionModel> model, const Recipe& recipe,
              const CorpusBatches& batches, const stream::Sampling& sampling) {
  constexpr std::size_t kListenedTakes = 4;
  Rehearsal rehearsal(std::move(model), recipe, sampling);
  std::map<std::size_t, Gathered> by_corpus;
  for (std::size_t index = 0; index < batches.takes().size(); ++index) {
    const data::Take& take = batches.takes()[index];
    if (!take.held_out) continue;
    const std::span windows =
        std::ranges::equal_range(batches.windows(), index, {}, &data::CachedWindow::take);
    const Track motion = rehearsal.play(windows, Label::speak);
    Gathered& all = by_corpus[take.corpus];
    if (take.phones.empty()) {
      gather_head(take, motion, head::find_layout(recipe.model.layout), all);
      continue;
    }
    gather_lips(take, motion, all);
    if (auto& listened = all["listening_gap"]; listened.size() < kListenedTakes) {
      listened.push_back(gaps_of(rehearsal.play(windows, Label::listen)));
    }
  }
  require(!by_corpus.empty(), "the recipe holds no recording out, so there is nothing to score");
  Figures figures{{"steps", sampling.steps}, {"frames_per_second", rehearsal.frames_per_second()}};
  for (const auto& [index, all] : by_corpus) {
    const data::CorpusConfig& corpus = recipe.data.corpora[index];
    figures["corpora"][(corpus.rough ? "rough " : "") + corpus.folder] =
        all.contains("gap") ? lip_figures(all) : head_figures(all);
  }
  return figures;
}

}  // namespace embodiedhead::train
