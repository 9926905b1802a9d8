#include "train/trainer.hpp"

#include <ATen/core/grad_mode.h>

#include <algorithm>

#include "api/device.hpp"
#include "base/files.hpp"
#include "nn/runtime.hpp"
#include "train/conversation_batches.hpp"
#include "train/corpus_batches.hpp"
#include "train/flow_loss.hpp"
#include "train/optimiser.hpp"

namespace embodiedhead::train {
namespace {

namespace fs = std::filesystem;

Recipe read_recipe(const fs::path& path) {
  auto recipe = parse_settings<Recipe>(read_json(path), path);
  check_model_config(recipe.model, path);
  const Schedule& schedule = recipe.schedule;
  if (std::min({schedule.steps, schedule.batch_tokens, schedule.checkpoint_every}) < 1 ||
      schedule.rate <= 0) {
    bad_file(path, "steps, rate, batch_tokens and checkpoint_every must be positive");
  }
  if (recipe.loss.feature_dropout < 0 || recipe.loss.feature_dropout >= 1) {
    bad_file(path, "feature_dropout runs from 0 to below 1");
  }
  const auto& [folder, held_out_share, hop] = recipe.data.conversations;
  if (recipe.data.corpora.empty() == folder.empty()) {
    bad_file(path, "data needs either corpora or a folder of conversations");
  }
  if (hop < 1 || held_out_share < 0 || held_out_share >= 1) {
    bad_file(path, "hop must be positive, and held_out_share runs from 0 to below 1");
  }
  const auto usable = [](const data::WindowShare& window) {
    return window.frames >= 2 && window.frames <= stream::kLongestWindow && window.share > 0;
  };
  if (recipe.data.windows.empty() || !std::ranges::all_of(recipe.data.windows, usable)) {
    bad_file(path, "each window needs 2 to {} frames and a positive share", stream::kLongestWindow);
  }
  if (Json(recipe.model.torchscript) != Json(ScriptConfig())) {
    bad_file(path, "only native stages are trained; export them to TorchScript afterwards");
  }
  return recipe;
}

std::unique_ptr<Batches> open_batches(const Recipe& recipe, const Run& run,
                                      nn::Placement placement) {
  if (!recipe.data.corpora.empty()) return std::make_unique<CorpusBatches>(recipe, run);
  return std::make_unique<ConversationBatches>(recipe, run, placement);
}

void save_model(const Run& run, ModelConfig config, const nn::Tensors& weights) {
  nn::Tensors halved;
  for (const auto& [name, tensor] : weights) halved[name] = tensor.to(at::kHalf);
  nn::write_safetensors(run.output / kMotionWeights, halved);
  if (const auto local = run.recipe.parent_path() / config.encoder.source;
      fs::is_directory(local)) {
    config.encoder.source = fs::absolute(local).string();
  }
  write_file(run.output / "model.json", Json(config).dump(2) + "\n");
}

void validate(const motion::FlowTransformer& model, at::Device device, const FlowLoss& loss,
              const std::vector<Batch>& batches, const motion::Coding& coding, Report& report) {
  if (batches.empty()) return;
  const at::NoGradGuard no_grad;
  std::vector<Tensor> pairs;
  for (const Batch& stored : batches) {
    const Batch batch = stored.to(device);
    report.validation_loss +=
        loss(model, batch).item<double>() / static_cast<double>(batches.size());
    const Tensor sampled = motion::sample(model, batch.inputs, batch.noise, 4);
    pairs.push_back(at::stack({sampled, batch.motion}).flatten(1, 2));
  }
  const Tensor all = at::cat(pairs, 1);
  for (int code = 0; code < coding.size(); ++code) {
    report.correlations[coding.layout().values[coding.first_value(code)].name] =
        at::corrcoef(all.select(2, code))[0][1].item<double>();
  }
}

}  // namespace

void train(const Run& run) {
  Recipe recipe = read_recipe(run.recipe);
  if (!run.encoder.empty()) {
    if (!fs::is_directory(run.encoder)) bad_file(run.encoder, "no such folder");
    recipe.model.encoder.source = fs::canonical(run.encoder).string();
    recipe.model.encoder.sha256.clear();
  }
  const std::string identity = Json(recipe).dump();
  const ModelConfig& config = recipe.model;
  const motion::Coding coding = config.coding();
  const auto placement = nn::training_on(choose_device(run.device).placement.device);
  const FlowLoss loss(recipe, coding);
  const auto checkpoint = run.output / "checkpoint.safetensors";
  if (!fs::exists(checkpoint) && fs::exists(run.output / kMotionWeights)) {
    bad_file(run.output, "already holds a model, and no checkpoint to resume from");
  }

  const nn::ThreadLimit limit(run.threads);
  const auto batches = open_batches(recipe, run, placement);
  fs::create_directories(run.output);
  const auto held_out = batches->validation();
  const auto features = batches->training(0).inputs.features.sizes().vec();
  const motion::Ports ports{coding.size(), features[1], features[3]};
  auto weights = nn::Weights::trainable(recipe.schedule.seed, placement);
  const motion::FlowTransformer model(config.motion, ports, weights);
  Optimiser optimiser(weights.parameters(), recipe.schedule);
  if (fs::exists(checkpoint)) optimiser.restore(checkpoint, identity);

  std::vector<double> losses;
  while (optimiser.steps_taken() < recipe.schedule.steps) {
    const Tensor value =
        loss(model, batches->training(optimiser.steps_taken()).to(placement.device));
    optimiser.step(value);
    losses.push_back(value.item<double>());
    const int64_t step = optimiser.steps_taken();
    const bool stop = run.progress && !run.progress({"Training", step, recipe.schedule.steps});
    if (!stop && step % recipe.schedule.checkpoint_every != 0 && step < recipe.schedule.steps) {
      continue;
    }
    optimiser.save(checkpoint, identity);
    save_model(run, config, optimiser.average());
    if (stop) fail(ErrorKind::cancelled, "stopped at step {}; run again to resume", step);

    Report report{.step = step, .training_loss = at::tensor(losses).mean().item<double>()};
    losses.clear();
    auto saved = nn::Weights::load(nn::SafetensorsFile(run.output / kMotionWeights), placement);
    validate({config.motion, ports, saved}, placement.device, loss, held_out, coding, report);
    if (run.report) run.report(report);
  }
  save_model(run, config, optimiser.average());  // A kill may have come between the two files.
}

}  // namespace embodiedhead::train
