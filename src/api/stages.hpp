#pragma once

#include <embodiedhead/engine.hpp>

#include "api/model_folder.hpp"
#include "head/renderer.hpp"
#include "nn/runtime.hpp"
#include "stream/animator.hpp"

/// Loads a model's stages, each native or TorchScript as its model.json says.
namespace embodiedhead {

std::unique_ptr<speech::SpeechEncoder> load_encoder(const ModelFolder& model,
                                                    const EngineOptions& options,
                                                    nn::Placement placement);

/// `threads` is for one window.
stream::Animator::Stages load_stages(const ModelFolder& model, const EngineOptions& options,
                                     nn::Placement placement, int threads);

/// The model's TorchScript renderer, or else its own avatar, or else the shipped one.
head::Appearance load_appearance(const ModelFolder& model, at::Device device);

}  // namespace embodiedhead
