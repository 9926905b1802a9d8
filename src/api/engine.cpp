#include <embodiedhead/engine.hpp>
#include <embodiedhead/limits.hpp>

#include <ranges>

#include "api/conversation_state.hpp"
#include "api/device.hpp"
#include "base/progress.hpp"
#include "nn/runtime.hpp"

namespace embodiedhead {
namespace {

constexpr int kMostThreadsForAWindow = 4;

void warm_up(stream::WindowQueue& windows, std::span<const std::int64_t> lengths,
             const stream::Sampling& sampling, const ProgressCallback& progress) {
  std::int64_t done = 0;
  // The longest first, so that on a GPU the rest fit in its memory.
  for (const std::int64_t frames : std::views::reverse(lengths)) {
    report(progress, {"Warming up", done++, std::ssize(lengths)});
    windows.prepare(frames, sampling);
  }
}

}  // namespace

detail::EngineState::EngineState(stream::Animator::Stages stages, int threads, bool batched)
    : animator(std::move(stages)),
      studio(batched ? std::make_unique<Studio>(animator.stages().device) : nullptr),
      windows(animator, batched ? nullptr : &workers),
      workers(batched ? 0 : threads - 1) {
  for (const auto& value : animator.stages().coding.layout().values) {
    motion_names.push_back(value.name);
  }
}

head::Appearance detail::EngineState::default_appearance() {
  const std::scoped_lock lock(mutex);
  if (!appearance) appearance = load_appearance(model, animator.stages().device);
  return *appearance;
}

Avatar Avatar::load(const std::filesystem::path& path) {
  return Avatar(std::make_shared<head::Avatar>(head::read_avatar(path)));
}

Engine Engine::load(const EngineOptions& options) {
  require_within("threads", options.threads, 0, kMostThreads);
  const int threads = options.threads > 0 ? options.threads : available_cores();
  const nn::ThreadLimit limit(std::min(threads, kMostThreadsForAWindow));
  const ModelFolder model = open_model(options.model);
  const auto [placement, device] = choose_device(options.device, options.precision);
  // A window gets half of the cores, since drawing and encoding video go on at the same time.
  const int window_threads = std::clamp(threads / 2, 1, kMostThreadsForAWindow);
  const auto state = std::make_shared<detail::EngineState>(
      load_stages(model, options, placement, window_threads), threads, !placement.device.is_cpu());
  state->model = model;
  state->device = device;
  state->warm = options.warm_up;

  // Modules always run once, so that wrong shapes are refused now.
  const ScriptConfig& modules = model.config.torchscript;
  if (!modules.renderer.empty()) state->default_appearance();
  const std::size_t once = modules.encoder.empty() && modules.motion.empty() ? 0 : 1;
  const std::span lengths(stream::kWindowLengths);
  warm_up(state->windows, lengths.first(options.warm_up ? lengths.size() : once), {},
          options.progress);
  return Engine(state);
}

Conversation Engine::start(const ConversationOptions& options) const {
  require_within("size", options.size, kSmallestSize, kLargestSize);
  if (options.height != 0) require_within("height", options.height, kSmallestSize, kLargestSize);
  require_within("speak_rate", options.speak_rate, kLowestRate, kHighestRate);
  require_within("listen_rate", options.listen_rate, kLowestRate, kHighestRate);
  require_within("steps", options.steps, 1, kMostSteps);
  require_within("head_motion", options.head_motion, 0, 1);
  require_within("expressiveness", options.expressiveness, kLeastExpressive, kMostExpressive);
  // A GPU records each kind of sampling apart.
  if (state_->warm && state_->studio)
    warm_up(state_->windows, stream::kWindowLengths, detail::sampling_of(options), {});
  std::optional<head::Appearance> face;
  if (options.pixels != Pixels::none) {
    const auto& avatar = options.avatar.data_;
    face = avatar ? head::appearance_of(avatar) : state_->default_appearance();
    require(face->layout->name == layout(),
            R"(the model's layout is "{}", but the avatar's is "{}")", layout(),
            face->layout->name);
  }
  return Conversation(std::make_unique<detail::ConversationState>(state_, options, face));
}

const std::string& Engine::layout() const { return state_->animator.stages().coding.layout().name; }

const Device& Engine::device() const { return state_->device; }

const std::vector<std::string>& Engine::motion_names() const { return state_->motion_names; }

}  // namespace embodiedhead
