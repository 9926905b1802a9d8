#include "targets.hpp"

#include <zip.h>

#include <fstream>
#include <map>

#include "data/lips.hpp"
#include "data/motion_file.hpp"
#include "exchange/exchange.hpp"
#include "exchange/ply.hpp"
#include "head/renderer.hpp"
#include "media/image.hpp"
#include "media/sound_reader.hpp"
#include "media/turns.hpp"
#include "media/video_reader.hpp"
#include "motion/transformer.hpp"
#include "speech/hubert.hpp"
#include "train/optimiser.hpp"

namespace embodiedhead::fuzz {
namespace {

namespace fs = std::filesystem;

struct Input {
  [[nodiscard]] fs::path as(const char* name, std::string_view contents) const {
    std::ofstream(folder / name, std::ios::binary) << contents;
    return folder / name;
  }
  [[nodiscard]] fs::path as(const char* name) const { return as(name, bytes); }

  /// No mutation would keep a zip's checksums right.
  [[nodiscard]] fs::path zipped(const char* name,
                                const std::map<std::string, std::string_view>& entries) const {
    zip_t* archive = zip_open((folder / name).c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [entry, contents] : entries) {
      auto* source = zip_source_buffer(archive, contents.data(), contents.size(), 0);
      zip_set_file_compression(archive, zip_file_add(archive, entry.c_str(), source, 0),
                               ZIP_CM_STORE, 0);
    }
    zip_close(archive);
    return folder / name;
  }

  std::string_view bytes;
  fs::path folder;
};

void draw(const head::Avatar& avatar, std::span<const float> motion) {
  constexpr int kSide = 32;
  Workers workers(0);
  std::array<std::uint8_t, std::size_t{3} * kSide * kSide> pixels{};
  head::AvatarRenderer(std::make_shared<head::Avatar>(avatar), kSide, kSide)
      .draw(motion, {.pixels = pixels}, workers);
}

void open_checkpoint(const Input& input) {
  const auto path = input.as("checkpoint.safetensors");
  train::recipe_of_checkpoint(path);
  train::Optimiser({{"a", at::zeros({2, 2})}}, {}).restore(path);
}

void open_avatar(const Input& input) {
  const head::Avatar avatar = head::read_avatar(input.as("avatar.safetensors"));
  draw(avatar, std::vector(avatar.layout->size(), 0.3F));
  if (avatar.setting.defined()) media::from_jpeg(elements<std::uint8_t>(avatar.setting));
  exchange::export_ply(input.folder / "out.ply", avatar);
}

void run_model(const Input& input) {
  const ModelConfig config = open_model(input.as("model.json").parent_path()).config;
  const motion::MotionConfig& sizes = config.motion;
  const Json all = sizes;
  const auto large = [](const Json& value) { return value.is_number() && value > 24; };
  if (std::ranges::any_of(all, large) || sizes.history_frames() > 24) return;
  if (!config.torchscript.motion.empty()) return;
  const motion::Coding coding = config.coding();
  auto weights = nn::Weights::random(0, {});
  const motion::FlowTransformer model(sizes, {coding.size(), 1, 4, coding.regions()}, weights);
  const int64_t history = sizes.history_frames();
  motion::sample(model,
                 {.features = at::ones({1, 1, 4, 4}),
                  .labels = at::ones({1, 2}),
                  .history = at::zeros({1, history, coding.size()}),
                  .history_labels = at::ones({1, history}),
                  .reference = at::zeros({1, sizes.shape_values + coding.size()}),
                  .magnitude = at::zeros({1, 2})},
                 at::zeros({1, 2, coding.size()}), 1);
}

void read_recipe(const Input& input) { train::read_recipe(input.as("recipe.json")); }

void read_encoder(const Input& input) {
  (void)input.as("preprocessor_config.json", "{}");
  speech::load_hubert(input.as("config.json").parent_path(), {1}, {});
}

void read_labels(const Input& input) {
  media::Turns turns(100);
  media::apply_labels(input.as("labels.txt"), turns);
}

void read_phones(const Input& input) {
  data::lips_from_phones(data::read_phones(input.as("phones.lab")), 10);
}

void read_csv(const Input& input) { data::read_motion(input.as("motion.csv")); }

void read_npy(const Input& input) { data::read_motion(input.as("motion.npy")); }

void read_npz(const Input& input) { data::read_motion(input.as("motion.npz")); }

void read_zipped_npy(const Input& input) {
  data::read_motion(input.zipped("pose.npz", {{"pose.npy", input.bytes}}));
}

void read_ply(const Input& input) {
  const exchange::Ply ply(input.bytes, input.folder / "in.ply");
  exchange::write_ply(input.folder / "out.ply", ply.centres(), ply.axes(), ply.numbered("f_dc", 3),
                      ply.opacities());
}

void import_glb(const Input& input) {
  static const std::string ply = read_bytes(SOURCE_FOLDER "/tests/fuzz/corpus/ply/two.ply");
  const auto zip = input.zipped("lam.zip", {{"skin.glb", input.bytes}, {"offset.ply", ply}});
  head::write_avatar(input.folder / "lam.safetensors", exchange::import_lam(zip));
}

void read_sound(const Input& input) { media::SoundReader(input.as("sound")).read(100'000); }

void read_video(const Input& input) {
  media::VideoReader video(input.as("video"));
  for (int frame = 0; frame < 4 && video.next() != nullptr; ++frame) {
  }
}

void read_image(const Input& input) { media::read_image(input.as("image")); }

const auto& targets() {
  static const std::map<std::string_view, std::vector<void (*)(const Input&)>> all{
      {"checkpoint", {open_checkpoint}},
      {"avatar", {open_avatar}},
      {"settings", {run_model, read_recipe, read_encoder}},
      {"labels", {read_labels, read_phones}},
      {"motion", {read_csv}},
      {"numpy", {read_npy, read_npz, read_zipped_npy}},
      {"ply", {read_ply}},
      {"glb", {import_glb}},
      {"media", {read_sound, read_video, read_image}}};
  return all;
}

}  // namespace

std::vector<std::string_view> target_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, readers] : targets()) names.push_back(name);
  return names;
}

bool run_target(std::string_view name, std::string_view bytes, const fs::path& scratch) {
  av_log_set_level(AV_LOG_QUIET);
  bool taken = false;
  for (const auto read : targets().at(name)) {
    try {
      read({bytes, scratch});
      taken = true;
    } catch (const Error& error) {
      // A recipe may extend a file anywhere.
      if (error.kind() == ErrorKind::invalid_argument ||
          (name != "settings" && !std::string_view(error.what()).starts_with(scratch.string()))) {
        throw;
      }
    }
  }
  return taken;
}

}  // namespace embodiedhead::fuzz
