#include "script/module.hpp"

#include <torch/csrc/jit/python/update_graph_executor_opt.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>

#include "base/fail.hpp"
#include "base/files.hpp"

namespace embodiedhead::script {
namespace {

/// The interpreter's errors begin with a traceback, and end with the cause.
std::string last_line_of(const std::exception& error) {
  const auto* own = dynamic_cast<const c10::Error*>(&error);
  std::string text = own != nullptr ? own->what_without_backtrace() : error.what();
  text.erase(text.find_last_not_of(" \n") + 1);
  return text.substr(text.rfind('\n') + 1);
}

std::string describe(const c10::IValue& value) {
  if (value.isTensor()) return c10::str(value.toTensor().sizes());
  return value.isInt() ? std::to_string(value.toInt()) : value.type()->annotation_str();
}

template <typename Items, typename Describe>
std::string listed(const Items& items, const Describe& one) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + one(item);
  return text;
}

}  // namespace

Module::Module(std::filesystem::path path, at::Device device)
    : path_(std::move(path)), device_(device) {
  auto stream = open_input(path_);
  try {
    module_ = std::make_shared<torch::jit::Module>(torch::jit::load(stream, device));
  } catch (const c10::OutOfMemoryError&) {
    throw;
  } catch (const std::exception& error) {
    bad_file(path_, "not a TorchScript module that can be loaded: {}", last_line_of(error));
  }
  if (module_->hasattr("training")) module_->eval();
  for (const Tensor& parameter : module_->parameters()) parameter.set_requires_grad(false);
}

void Module::expect(const std::string& method, const std::string& signature) const {
  const auto function = module_->find_method(method);
  if (!function) bad_file(path_, "has no method {}{}", method, signature);
  const auto& schema = function->function().getSchema();
  const auto type = [](const c10::Argument& argument) { return argument.type()->annotation_str(); };
  const auto found =
      std::format("({}) -> {}", listed(std::span(schema.arguments()).subspan(1), type),
                  listed(schema.returns(), type));
  if (found != signature)
    bad_file(path_, "expected {0}{1}, found {0}{2}", method, signature, found);
}

c10::IValue Module::call(const std::string& method,
                         const std::vector<c10::IValue>& arguments) const {
  const c10::InferenceMode inference(std::ranges::none_of(arguments, [](const c10::IValue& value) {
    return value.isTensor() && value.toTensor().requires_grad();
  }));
  // The optimiser would stall a live frame, sometimes for seconds, at each new window length.
  const torch::jit::GraphOptimizerEnabledGuard optimise(false);
  try {
    return module_->get_method(method)(arguments);
  } catch (const std::exception& error) {
    // The interpreter keeps only the text of an operator's error.
    if (std::string_view(error.what()).find("CUDA out of memory") != std::string_view::npos) {
      C10_THROW_ERROR(OutOfMemoryError, error.what());
    }
    bad_file(path_, "{}({}) fails: {}", method, listed(arguments, describe), last_line_of(error));
  }
}

Tensor Module::call(const std::string& method, const std::vector<c10::IValue>& arguments,
                    at::IntArrayRef shape) const {
  const Tensor result = call(method, arguments).toTensor();
  if (!has_shape(result.sizes(), shape)) {
    bad_file(path_, "{}({}): expected shape {}, found {}", method, listed(arguments, describe),
             c10::str(shape), c10::str(result.sizes()));
  }
  return result.to(at::kFloat);
}

}  // namespace embodiedhead::script
