#include "train/trainer.hpp"

#include <ATen/core/grad_mode.h>

#include "api/device.hpp"
#include "base/files.hpp"
#include "nn/runtime.hpp"
#include "train/conversation_batches.hpp"
#include "train/corpus_batches.hpp"
#include "train/objective.hpp"
#include "train/optimiser.hpp"
#include "train/scores.hpp"

namespace embodiedhead::train {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<Batches> open_batches(const Recipe& recipe, const Run& run,
                                      nn::Placement placement) {
  if (!recipe.data.corpora.empty()) return std::make_unique<CorpusBatches>(recipe, run);
  return std::make_unique<ConversationBatches>(recipe, run, placement);
}

std::unique_ptr<motion::FlowTransformer> open_frozen(const fs::path& folder,
                                                     const motion::Ports& ports,
                                                     nn::Placement placement) {
  auto weights = nn::Weights::load(nn::SafetensorsFile(folder / kMotionWeights), placement);
  return std::make_unique<motion::FlowTransformer>(open_model(folder).config.motion, ports,
                                                   weights);
}

void check_start(const fs::path& folder, const ModelConfig& config) {
  const ModelConfig other = open_model(folder).config;
  if (Json({other.layout, other.encoder.layers, other.motion.codes, other.motion.scales,
            other.motion.predicts_motion}) !=
      Json({config.layout, config.encoder.layers, config.motion.codes, config.motion.scales,
            config.motion.predicts_motion})) {
    bad_file(folder, "has other codes or encoder layers than the recipe, so it is no start for it");
  }
}

void start_from(const fs::path& folder, const nn::Tensors& parameters) {
  const nn::SafetensorsFile file(folder / kMotionWeights);
  for (const auto& [name, parameter] : parameters) {
    if (file.contains(name)) parameter.detach().copy_(file.read(name, parameter.sizes()));
  }
}

void save_model(const Run& run, ModelConfig config, const Objective& objective,
                const nn::Tensors& weights) {
  nn::Tensors halved;
  for (const auto& [name, tensor] : weights) halved[name] = tensor.to(at::kHalf);
  if (const auto& pictures = objective.pictures()) {
    head::write_avatar(run.output / "tuned.safetensors", pictures->tuned(weights));
    for (const auto& [name, change] : pictures->parameters()) halved.erase(name);
  }
  nn::write_safetensors(run.output / kMotionWeights, halved);
  if (const auto local = local_encoder(config.encoder.source, run.recipe.parent_path());
      !local.empty()) {
    config.encoder.source = fs::absolute(local).string();
  }
  write_file(run.output / "model.json", Json(config).dump(2) + "\n");
}

void validate(const motion::FlowTransformer& model, at::Device device, const Objective& loss,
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

/// The recipe as this run follows it, which must be the checkpoint's if there is one.
Recipe recipe_for(const Run& run, const fs::path& checkpoint) {
  Recipe recipe = read_recipe(run.recipe);
  if (!run.encoder.empty()) {
    if (!fs::is_directory(run.encoder)) bad_file(run.encoder, "no such folder");
    recipe.model.encoder.source = fs::canonical(run.encoder).string();
    recipe.model.encoder.sha256.clear();
  }
  auto& windows = recipe.data.windows;
  if (fs::exists(checkpoint)) {
    const Recipe begun = recipe_of_checkpoint(checkpoint);
    if (windows.empty()) windows = begun.data.windows;
    if (Json(begun) != Json(recipe))
      bad_file(checkpoint,
               "belongs to a different recipe; delete it, or train into another folder");
  } else if (fs::exists(run.output / kMotionWeights)) {
    bad_file(run.output, "already holds a model, and no checkpoint to resume from");
  }
  if (windows.empty()) windows = {data::kServedWindows.begin(), data::kServedWindows.end()};
  return recipe;
}

}  // namespace

void train(const Run& run) {
  const auto checkpoint = run.output / "checkpoint.safetensors";
  check_distinct({run.output / "model.json"}, {run.recipe});
  const Recipe recipe = recipe_for(run, checkpoint);
  const ModelConfig& config = recipe.model;
  const motion::Coding coding = config.coding();
  const auto placement = nn::training_on(choose_device(run.device).placement.device);
  Objective loss(recipe, run, placement.device);
  require(recipe.loss.student_steps == 0 || !run.start.empty(),
          "a student needs its teacher, as --start");
  require(run.scored_steps.empty() || !recipe.data.corpora.empty(),
          "--score is for corpora; score conversations with eval");
  // These come before the features, which may take hours.
  if (!run.start.empty()) check_start(run.start, config);
  make_folder(run.output);
  check_writable(checkpoint);

  const nn::ThreadLimit limit(run.threads);
  const auto batches = open_batches(recipe, run, placement);
  const auto held_out = batches->validation();
  const auto features = batches->training(0).inputs.features.sizes().vec();
  const motion::Ports ports{coding.size(), features[1], features[3], coding.regions()};
  auto weights = nn::Weights::trainable(recipe.schedule.seed, placement);
  const motion::FlowTransformer model(config.motion, ports, weights);
  nn::Tensors parameters = weights.parameters();
  if (!run.start.empty()) start_from(run.start, parameters);
  const nn::Placement frozen = nn::fastest_on(placement.device);
  if (recipe.loss.student_steps > 0) loss.follow(open_frozen(run.start, ports, frozen));
  if (const auto& pictures = loss.pictures()) parameters.merge(nn::Tensors(pictures->parameters()));
  Optimiser optimiser(parameters, recipe.schedule);
  if (fs::exists(checkpoint)) optimiser.restore(checkpoint);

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
    optimiser.save(checkpoint, recipe);
    save_model(run, config, loss, optimiser.average());
    if (stop) fail(ErrorKind::cancelled, "stopped at step {}; run again to resume", step);

    Report report{.step = step, .training_loss = at::tensor(losses).mean().item<double>()};
    losses.clear();
    validate(*open_frozen(run.output, ports, frozen), placement.device, loss, held_out, coding,
             report);
    if (run.report) run.report(report);
  }
  // A kill may have come between the checkpoint and the model.
  save_model(run, config, loss, optimiser.average());
  for (const int steps : run.scored_steps) {
    run.scores(
        score(open_frozen(run.output, ports, nn::fastest_on(at::kCPU)), recipe,
              dynamic_cast<const CorpusBatches&>(*batches),
              {recipe.schedule.seed, steps, stream::Sampling().magnitude, run.expressiveness}));
  }
}

}  // namespace embodiedhead::train
