#include "train/recipe.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace embodiedhead::train {

namespace {

/// A folder named in a recipe lies beside that recipe, whichever other extends it.
void anchor_encoder(Json& recipe, const std::filesystem::path& folder) {
  const Json::json_pointer source("/model/encoder/source");
  if (!recipe.contains(source) || !recipe[source].is_string()) return;
  const auto local = local_encoder(recipe[source].get<std::string>(), folder);
  if (!local.empty()) recipe[source] = std::filesystem::canonical(local).string();
}

/// The file's keys, laid over those of the recipe that it extends.
Json read_whole(const std::filesystem::path& path, int depth = 0) {
  constexpr int kDeepest = 8;
  Json own = with_plain_keys(read_json(path), path);
  if (!own.contains("extends")) return own;
  if (!own["extends"].is_string() || depth == kDeepest) {
    bad_file(path, "extends must name another recipe, and never lead back to this one");
  }
  const auto base = path.parent_path() / own["extends"].get<std::string>();
  Json whole = read_whole(base, depth + 1);
  // Within one folder the name stays as typed, which is how a checkpoint knows its recipe.
  if (base.parent_path() != path.parent_path()) anchor_encoder(whole, base.parent_path());
  own.erase("extends");
  whole.merge_patch(own);
  return whole;
}

constexpr double kBelowOne = 0.999'999;

void check(const Schedule& schedule) {
  require(schedule.rate > 0, "rate must be positive");
  require_within("steps", static_cast<double>(schedule.steps), 1, 1e9);
  require_within("warm_up", static_cast<double>(schedule.warm_up), 0, 1e9);
  require_within("batch_tokens", static_cast<double>(schedule.batch_tokens), 1, 1 << 20);
  require(schedule.checkpoint_every > 0, "checkpoint_every must be positive");
  require_within("averaging", schedule.averaging, 0, 1);
  require(schedule.weight_decay >= 0, "weight_decay cannot be negative");
}

void check(const LossConfig& loss, const data::DataConfig& data, const head::Layout& layout) {
  for (const auto& [group, weight] : loss.groups) (void)layout.start(group);
  require_within("feature_dropout", loss.feature_dropout, 0, kBelowOne);
  const auto [audio, reference, history, latents] = loss.dropout;
  for (const float share : {audio, reference, history, latents})
    require_within("a dropout", share, 0, kBelowOne);
  require_within("student_steps", loss.student_steps, 0, 3);
  const PictureConfig& pictures = loss.pictures;
  require(pictures.avatar.empty() ? Json(pictures) == Json(PictureConfig()) : !data.corpora.empty(),
          "loss.pictures needs an avatar, and corpora");
  require_within("pictures.frames", static_cast<double>(pictures.frames), 1,
                 stream::kLongestWindow);
}

void settle(data::DataConfig& data) {
  const auto& [folder, held_out_share, hop] = data.conversations;
  require(data.corpora.empty() != folder.empty(),
          "data needs either corpora or a folder of conversations");
  require_within("hop", static_cast<double>(hop), 1, 1e9);
  require_within("held_out_share", held_out_share, 0, kBelowOne);
  for (const auto& [frames, share] : data.windows) {
    require_within("a window's frames", static_cast<double>(frames), 2, stream::kLongestWindow);
    require(share > 0, "each window needs a positive share");
  }
  for (data::CorpusConfig& corpus : data.corpora) {
    const std::string& targets = corpus.targets = plain_word(corpus.targets);
    require(targets == "tracked" || targets == "tracked-lips" || targets == "phones",
            R"(targets are "tracked", "tracked-lips" or "phones", not "{}")", targets);
    require_within("passes", corpus.passes, 1, 1000);
    require_within("repeats", corpus.repeats, 0, 1000);
  }
}

}  // namespace

Recipe read_recipe(const std::filesystem::path& path) {
  auto recipe = parse_settings<Recipe>(read_whole(path), path);
  embodiedhead::settle(recipe.model, path);
  blaming(path, [&] {
    check(recipe.schedule);
    check(recipe.loss, recipe.data, head::find_layout(recipe.model.layout));
    settle(recipe.data);
    require(Json(recipe.model.torchscript) == Json(ScriptConfig()),
            "only native stages are trained; export them to TorchScript afterwards");
  });
  return recipe;
}

}  // namespace embodiedhead::train
