#include "eval/evaluate.hpp"

#include "api/device.hpp"
#include "api/stages.hpp"
#include "base/progress.hpp"
#include "data/numpy.hpp"
#include "eval/arkit_to_flame.hpp"
#include "eval/clip_scores.hpp"
#include "eval/predict.hpp"
#include "nn/runtime.hpp"

namespace embodiedhead::eval {
namespace {

namespace fs = std::filesystem;

constexpr float kMagnitude = 0.3F;  // As in the paper.

const head::Layout& dualtalk() { return head::find_layout("dualtalk"); }

/// Whatever is being judged: a model, or a folder of predictions.
class Method {
 public:
  struct Prediction {
    Tensor motion;  ///< [frames, 56]
    Scores notes;
  };

  Method(const Evaluation& evaluation, const head::Flame* flame) : folder_(evaluation.predictions) {
    if (!folder_.empty()) {
      if (!fs::is_directory(folder_)) bad_file(folder_, "no such folder");
      return;
    }
    const ModelFolder model = open_model(evaluation.model.model);
    arkit_ = !head::find_layout(model.config.layout).is_flame();
    if (arkit_ && flame != nullptr) converter_.emplace(*flame, shipped_landmark_rig());
    require(!jaw_and_head_only() || evaluation.save_predictions.empty(),
            "an ARKit model's predictions must be converted to be saved; {}", head::kHowToGetFlame);
    const auto chosen = choose_device(evaluation.model.device, evaluation.model.precision);
    animator_.emplace(load_stages(model, evaluation.model, chosen.placement, /*threads=*/1));
    for (int i = 0; i < evaluation.seeds; ++i) {
      samplings_.push_back({evaluation.seed + i, evaluation.steps, kMagnitude});
    }
  }

  [[nodiscard]] bool jaw_and_head_only() const { return arkit_ && !converter_; }
  [[nodiscard]] std::size_t runs() const { return std::max<std::size_t>(samplings_.size(), 1); }
  [[nodiscard]] bool covers(const data::Clip& clip) const {
    return animator_ || fs::exists(file(clip));
  }

  [[nodiscard]] std::vector<Prediction> operator()(const data::Clip& clip,
                                                   const data::Dialogue& dialogue,
                                                   const data::SavedMotion& truth) const {
    if (!animator_) {
      const data::SavedMotion saved = data::read_motion(file(clip));
      if (!saved.layout->is_flame()) bad_file(file(clip), "a prediction needs 56 columns");
      return {{saved.in(dualtalk())}};
    }
    std::vector<Prediction> predictions;
    for (const auto& motion : predict(*animator_, dialogue, truth, samplings_)) {
      if (converter_) {
        predictions.push_back({(*converter_)(motion.frames),
                               {{"/conversion_residual", converter_->residual(motion.frames)}}});
      } else {
        predictions.push_back({arkit_ ? jaw_and_head(motion.frames) : motion.in(dualtalk())});
      }
    }
    return predictions;
  }

  void describe(Results& results) const {
    if (!animator_) return;
    results["seeds"] = runs();
    results["conditions"] = {
        {"reference", arkit_ ? "the model's resting face" : "the clip's shape and first frame"},
        {"history", "the reference frame held still, then the model's own motion"},
        {"magnitude", std::format("{}, fixed", kMagnitude)}};
    if (arkit_) {
      results["arkit"] = converter_ ? "converted to FLAME by a fit on MediaPipe's landmarks"
                                    : "scored only on jaw opening and head rotation";
    }
  }

 private:
  [[nodiscard]] fs::path file(const data::Clip& clip) const {
    return folder_ / (clip.name + ".npy");
  }

  fs::path folder_;
  bool arkit_ = false;
  std::optional<ArkitToFlame> converter_;
  std::optional<stream::Animator> animator_;
  std::vector<stream::Sampling> samplings_;
};

Truth truth_of(const data::Clip& clip, const data::Dialogue& dialogue,
               const data::SavedMotion& own) {
  return {.motion = own.in(dualtalk()),
          .partner = clip.partner_motion.empty()
                         ? Tensor()
                         : data::read_motion(clip.partner_motion).in(dualtalk()),
          .identity = own.identity,
          .speaking = stream::signs(dialogue.labels_from(0, own.frames.size(0))) > 0};
}

/// Each score's values, by run and then by clip.
using Tally = std::map<std::string, std::map<std::size_t, std::vector<double>>>;

void summarise(const Tally& tally, Results& results) {
  Results spread;
  for (const auto& [name, runs] : tally) {
    std::vector<Tensor> means;
    for (const auto& [run, clips] : runs) means.push_back(at::tensor(clips).mean());
    const Results::json_pointer place(name);
    results[place] = at::stack(means).mean().item<double>();
    if (means.size() > 1) spread[place] = at::stack(means).std().item<double>();
  }
  if (!spread.empty()) results["spread"] = spread;
}

}  // namespace

Results evaluate(const Evaluation& evaluation) {
  auto [listed, skipped] = data::list_split(evaluation.split);
  const auto flame =
      evaluation.flame.empty() ? nullptr : std::make_unique<head::Flame>(evaluation.flame);
  if (const fs::path& saved = evaluation.save_predictions; !saved.empty()) {
    make_folder(saved);
    check_writable(saved / (listed[0].name + ".npy"));
  }
  const Method method(evaluation, flame.get());
  const ClipScorer scorer(flame.get(), method.jaw_and_head_only());
  std::vector<data::Clip> clips;
  for (const data::Clip& clip : listed) {
    if (method.covers(clip)) {
      clips.push_back(clip);
    } else {
      skipped.push_back({clip.name, "it has no prediction"});
    }
  }
  if (clips.empty())
    bad_file(evaluation.predictions, "has no prediction, such as {}.npy", listed[0].name);

  const auto score_clip = [&](std::size_t index) {
    const c10::InferenceMode inference;
    const nn::ThreadLimit one_thread(1);
    const data::Clip& clip = clips[index];
    const data::Dialogue dialogue = data::read_dialogue(clip);
    const data::SavedMotion own = data::read_motion(clip.motion);
    const Truth truth = truth_of(clip, dialogue, own);
    std::vector<Scores> runs;
    for (auto& [motion, notes] : method(clip, dialogue, own)) {
      if (runs.empty() && !evaluation.save_predictions.empty()) {
        data::write_npy(evaluation.save_predictions / (clip.name + ".npy"), motion);
      }
      runs.emplace_back(scorer(motion, truth)).merge(notes);
    }
    return runs;
  };
  Tally tally;
  in_order(clips.size(), evaluation.model.threads, score_clip, [&](int64_t done, const auto& runs) {
    for (std::size_t run = 0; run < runs.size(); ++run) {
      for (const auto& [name, value] : runs[run]) tally[name][run].push_back(value);
    }
    report(evaluation.model.progress, {"Scoring clips", done + 1, std::ssize(clips)});
  });

  Results results{
      {"clips", clips.size()}, {"dualtalk", Results::object()}, {"paper", Results::object()}};
  summarise(tally, results);
  method.describe(results);
  results["clips_with_partner"] =
      std::ranges::count_if(clips, [](const auto& clip) { return !clip.partner_motion.empty(); });
  results["skipped"] = Results::object();
  for (const auto& [name, reason] : skipped) results["skipped"][name] = reason;
  return results;
}

}  // namespace embodiedhead::eval
