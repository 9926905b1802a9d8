#include <algorithm>
#include <functional>
#include <numeric>

#include "base/fail.hpp"
#include "base/json.hpp"
#include "speech/hubert.hpp"

namespace embodiedhead::speech {
namespace {

HubertConfig read_config(const std::filesystem::path& folder, int64_t deepest_layer) {
  const auto path = folder / "config.json";
  const Json json = read_json(path);
  const Json preprocessor = read_json(folder / "preprocessor_config.json");
  const Json supported = {{"do_stable_layer_norm", false},
                          {"conv_pos_batch_norm", false},
                          {"conv_bias", false},
                          {"feat_extract_norm", "group"},
                          {"hidden_act", "gelu"},
                          {"feat_extract_activation", "gelu"},
                          {"layer_norm_eps", 1e-5}};
  for (const auto& [key, value] : supported.items()) {
    if (json.contains(key) && json[key] != value) {
      bad_file(path, "{} is {}, but only base-style encoders with {} are supported", key,
               json[key].dump(), value.dump());
    }
  }
  HubertConfig config;
  try {
    if (const int64_t depth = json.at("num_hidden_layers"); deepest_layer > depth) {
      bad_file(path, "the model needs layer {}, but this encoder has {}", deepest_layer, depth);
    }
    config = {.conv_channels = json.at("conv_dim"),
              .conv_kernels = json.at("conv_kernel"),
              .conv_strides = json.at("conv_stride"),
              .width = json.at("hidden_size"),
              .heads = json.at("num_attention_heads"),
              .feed_forward = json.at("intermediate_size"),
              .position_kernel = json.at("num_conv_pos_embeddings"),
              .position_groups = json.at("num_conv_pos_embedding_groups"),
              .norm_before_projection = json.value("feat_proj_layer_norm", true),
              .normalise_input = preprocessor.value("do_normalize", true)};
  } catch (const Json::exception& error) {
    bad_file(path, "not a HuBERT-family configuration: {}", cause_of(error));
  }
  const HubertConfig base;
  if (config.conv_kernels != base.conv_kernels || config.conv_strides != base.conv_strides ||
      config.conv_channels.size() != base.conv_channels.size()) {
    bad_file(path, "the convolutions do not give features at 50 Hz as HuBERT's do");
  }
  if (std::min({config.width, config.feed_forward, config.position_kernel,
                std::ranges::min(config.conv_channels)}) < 1) {
    bad_file(path, "its sizes must be positive");
  }
  for (const int64_t parts : {config.heads, config.position_groups}) {
    if (parts < 1 || config.width % parts != 0) bad_file(path, "hidden_size does not split evenly");
  }
  return config;
}

}  // namespace

std::unique_ptr<Hubert> load_hubert(const std::filesystem::path& folder,
                                    std::vector<int64_t> layers, nn::Placement placement) {
  require(!layers.empty() && layers.front() >= 0 &&
              std::ranges::adjacent_find(layers, std::greater_equal{}) == layers.end(),
          "the encoder's layers must be an ascending list of numbers from 0");
  const HubertConfig config = read_config(folder, layers.back());
  nn::SafetensorsFile file(folder / "model.safetensors");
  std::string prefix;
  for (const std::string head : {"hubert.", "wav2vec2."}) {
    if (file.contains(head + "encoder.layer_norm.weight")) prefix = head;
  }
  auto weights = nn::Weights::load(std::move(file), placement, prefix);
  return std::make_unique<Hubert>(config, weights, std::move(layers));
}

}  // namespace embodiedhead::speech
