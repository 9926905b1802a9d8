#include <embodiedhead/engine.hpp>
#include <embodiedhead/limits.hpp>

#include "api/conversation_state.hpp"
#include "api/model_folder.hpp"
#include "api/resources.hpp"
#include "base/clock.hpp"
#include "motion/transformer.hpp"
#include "nn/runtime.hpp"
#include "speech/hubert.hpp"

namespace embodiedhead {
namespace {

constexpr int kMostThreads = 1024;
constexpr int kMostThreadsForAWindow = 4;

void report(const EngineOptions& options, const Progress& progress) {
  if (options.progress && !options.progress(progress)) {
    fail(ErrorKind::cancelled, "loading was cancelled");
  }
}

stream::Animator::Stages load_stages(const std::filesystem::path& folder,
                                     const EngineOptions& options, int threads) {
  const ModelConfig config = read_model_config(folder);
  const motion::Coding coding(head::find_layout(config.layout), config.motion.codes);
  const auto precision =
      options.precision == Precision::fp32 ? at::kFloat : nn::fastest_precision();
  auto weights = nn::Weights::load(nn::SafetensorsFile(folder / kMotionWeights), precision);
  const auto files = options.encoder.empty()
                         ? locate_encoder(config.encoder, folder, options.progress)
                         : options.encoder;

  const nn::ThreadLimit limit(std::min(threads, kMostThreadsForAWindow));
  report(options, {"Loading the model", 0, 2});
  auto encoder = speech::load_hubert(files, config.encoder.layers, precision);
  report(options, {"Loading the model", 1, 2});
  const motion::Ports ports{coding.size(), std::ssize(config.encoder.layers), encoder->width()};
  return {.encoder = std::move(encoder),
          .model = std::make_unique<motion::FlowTransformer>(config.motion, ports, weights),
          .coding = coding,
          .margins = config.encoder.margins(),
          .history_frames = config.motion.history_frames(),
          .shape_values = config.motion.shape_values,
          // Half of the cores, since drawing and encoding video go on at the same time.
          .threads = std::clamp(threads / 2, 1, kMostThreadsForAWindow)};
}

void warm_up(const stream::Animator& animator, const EngineOptions& options) {
  const stream::Scheduler silent(animator.stages().margins);
  std::int64_t done = 0;
  for (const std::int64_t frames : stream::kWindowLengths) {
    report(options, {"Warming up", done++, std::ssize(stream::kWindowLengths)});
    (void)animator.animate(animator.at_rest(silent.pause(frames)));
  }
}

void require_within(const char* name, double value, double least, double most) {
  require(value >= least && value <= most, "{} is {}, but must be from {} to {}", name, value,
          least, most);
}

}  // namespace

detail::EngineState::EngineState(stream::Animator::Stages stages, int threads)
    : animator(std::move(stages)), workers(threads - 1) {
  for (const auto& value : animator.stages().coding.layout().values) {
    motion_names.push_back(value.name);
  }
}

std::shared_ptr<const head::Avatar> detail::EngineState::default_avatar() {
  const std::scoped_lock lock(mutex);
  if (!avatar) {
    const bool own = !folder.empty() && std::filesystem::exists(folder / kModelAvatar);
    avatar = std::make_shared<head::Avatar>(
        head::read_avatar((own ? folder : find_resource("default")) / kModelAvatar));
  }
  return avatar;
}

Avatar Avatar::load(const std::filesystem::path& path) {
  return Avatar(std::make_shared<head::Avatar>(head::read_avatar(path)));
}

Engine Engine::load(const EngineOptions& options) {
  require_within("threads", options.threads, 0, kMostThreads);
  const int threads = options.threads > 0 ? options.threads : available_cores();
  const auto folder = options.model.empty() ? find_resource("default") : options.model;
  auto state =
      std::make_shared<detail::EngineState>(load_stages(folder, options, threads), threads);
  state->folder = std::filesystem::absolute(folder);
  if (options.warm_up) warm_up(state->animator, options);
  return Engine(std::move(state));
}

Conversation Engine::start(const ConversationOptions& options) const {
  require_within("size", options.size, kSmallestSize, kLargestSize);
  require_within("speak_rate", options.speak_rate, kLowestRate, kHighestRate);
  require_within("listen_rate", options.listen_rate, kLowestRate, kHighestRate);
  require_within("steps", options.steps, 1, kMostSteps);
  require_within("head_motion", options.head_motion, 0, 1);
  std::shared_ptr<const head::Avatar> avatar;
  if (options.pixels != Pixels::none) {
    avatar = options.avatar.data_ ? options.avatar.data_ : state_->default_avatar();
    require(avatar->layout->name == layout(),
            R"(the model's layout is "{}", but the avatar's is "{}")", layout(),
            avatar->layout->name);
  }
  return Conversation(std::make_unique<detail::ConversationState>(state_, options, avatar));
}

const std::string& Engine::layout() const { return state_->animator.stages().coding.layout().name; }

const std::vector<std::string>& Engine::motion_names() const { return state_->motion_names; }

}  // namespace embodiedhead
