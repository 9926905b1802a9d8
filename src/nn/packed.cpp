#include "nn/packed.hpp"

#include <omp.h>
#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

namespace embodiedhead::nn {
namespace {

using Memory = dnnl::memory;
using Tag = Memory::format_tag;
using Type = Memory::data_type;

const dnnl::engine& cpu() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

Memory repacked(Memory source, const Memory::desc& layout) {
  Memory packed(layout, cpu());
  dnnl::stream stream(cpu());
  dnnl::reorder(source, packed).execute(stream, source, packed);
  stream.wait();
  return packed;
}

}  // namespace

bool cpu_multiplies_bf16() {
  // Each of oneDNN's ISA values holds the bits of those that it includes.
  const auto wanted = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_bf16);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

struct PackedConv::State {
  struct Plan {
    dnnl::primitive_desc description;
    dnnl::primitive kernel;
    Memory weight;
  };

  ConvOptions options;
  Type type = Type::f32;
  int64_t in = 0;
  int64_t out = 0;
  int64_t kernel = 1;
  /// A matrix product keeps one weight layout at every length; a convolution may want two or three.
  bool product = false;
  Memory::desc plain;
  std::vector<Memory> weights;
  Memory bias;
  std::mutex mutex;
  std::map<std::tuple<int64_t, int64_t, int>, Plan> plans;  ///< By batch, time and threads.

  [[nodiscard]] int64_t output_length(int64_t time) const {
    return (time + 2 * options.padding - kernel) / options.stride + 1;
  }

  [[nodiscard]] dnnl::primitive_desc describe(int64_t batch, int64_t time) const {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // So that threads share kernels.
    if (options.gelu) {
      dnnl::post_ops fused;
      fused.append_eltwise(dnnl::algorithm::eltwise_gelu_erf, 0, 0);
      attributes.set_post_ops(fused);
    }
    const Memory::desc any_layout(plain.get_dims(), type, Tag::any);
    if (product) {
      return dnnl::matmul::primitive_desc(cpu(), {{batch * time, in}, type, Tag::ab}, any_layout,
                                          bias.get_desc(), {{batch * time, out}, type, Tag::ab},
                                          attributes);
    }
    return dnnl::convolution_forward::primitive_desc(
        cpu(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
        {{batch, in, time}, type, Tag::nwc}, any_layout, bias.get_desc(),
        {{batch, out, output_length(time)}, type, Tag::nwc}, {options.stride}, {options.padding},
        {options.padding}, attributes);
  }

  Memory weight_in(const Memory::desc& layout) {
    const auto found = std::ranges::find(weights, layout, &Memory::get_desc);
    if (found != weights.end()) return *found;
    // Straight from one packed layout to another is ten times as slow.
    return weights.emplace_back(repacked(repacked(weights[0], plain), layout));
  }

  const Plan& plan(int64_t batch, int64_t time) {
    const std::scoped_lock lock(mutex);
    const std::tuple key(batch, time, omp_get_max_threads());
    if (!plans.contains(key)) {
      const auto description = describe(batch, time);
      plans.emplace(key, Plan{description, dnnl::primitive(description),
                              weight_in(description.weights_desc())});
    }
    return plans.at(key);
  }
};

PackedConv::PackedConv(const Tensor& weight, const Tensor& bias, at::ScalarType precision,
                       ConvOptions options)
    : state_(std::make_unique<State>()) {
  State& s = *state_;
  s.options = options;
  s.type = precision == at::kBFloat16 ? Type::bf16 : Type::f32;
  s.out = weight.size(0);
  s.in = weight.size(1) * options.groups;
  s.product = weight.dim() == 2;
  if (s.product) {
    s.plain = {{s.in, s.out}, s.type, Tag::ba};
  } else {
    s.kernel = weight.size(2);
    s.plain = {
        {options.groups, s.out / options.groups, weight.size(1), s.kernel}, s.type, Tag::goiw};
  }

  const Tensor offsets = bias.defined() ? bias.contiguous() : at::zeros({s.out});
  const auto bias_layout = s.product ? Memory::desc({1, s.out}, Type::f32, Tag::ab)
                                     : Memory::desc({s.out}, Type::f32, Tag::a);
  s.bias = repacked(Memory(bias_layout, cpu(), offsets.data_ptr()), bias_layout);

  constexpr int64_t kTypicalLength = 256;
  const Tensor values = weight.to(precision).contiguous();
  s.weights.push_back(repacked(Memory(s.plain, cpu(), values.data_ptr()),
                               s.describe(1, kTypicalLength).weights_desc()));
}

PackedConv::~PackedConv() = default;

Tensor PackedConv::operator()(const Tensor& x) const {
  TORCH_INTERNAL_ASSERT(x.dim() == 3 && x.size(2) == state_->in);
  const auto& [description, kernel, weight] = state_->plan(x.size(0), x.size(1));
  Tensor y = at::empty({x.size(0), state_->output_length(x.size(1)), state_->out}, x.options());
  const Memory::desc scratch_layout = description.scratchpad_desc();
  const Tensor scratch = at::empty({static_cast<int64_t>(scratch_layout.get_size())}, at::kByte);
  dnnl::stream stream(cpu());
  kernel.execute(stream,
                 {{DNNL_ARG_SRC, Memory(description.src_desc(), cpu(), x.data_ptr())},
                  {DNNL_ARG_WEIGHTS, weight},
                  {DNNL_ARG_BIAS, state_->bias},
                  {DNNL_ARG_DST, Memory(description.dst_desc(), cpu(), y.data_ptr())},
                  {DNNL_ARG_SCRATCHPAD, Memory(scratch_layout, cpu(), scratch.data_ptr())}});
  stream.wait();
  return y;
}

}  // namespace embodiedhead::nn
