#pragma once

#include <memory>
#include <string>

#include "nn/weights.hpp"

namespace embodiedhead::nn {

class PackedConv;

struct ConvOptions {
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t groups = 1;
  bool gelu = false;  ///< Applied to the output.
};

/// A convolution over time, [batch, time, in] to [batch, time', out]. Frozen CPU weights are
/// packed.
class Conv {
 public:
  /// `weight` is [out, in / groups, kernel], or [out, in] for a kernel of one. `bias` is [out], or
  /// undefined.
  Conv(Tensor weight, Tensor bias, at::ScalarType precision, ConvOptions options = {});

  Tensor operator()(const Tensor& x) const;

 private:
  Tensor weight_;
  Tensor bias_;
  at::ScalarType precision_;
  ConvOptions options_;
  std::shared_ptr<const PackedConv> packed_;
};

struct LinearOptions {
  bool gelu = false;
  Init init = Init::random;
};

/// [..., in] to [..., out].
class Linear {
 public:
  Linear(Weights& weights, const std::string& name, int64_t in, int64_t out,
         LinearOptions options = {});

  Tensor operator()(const Tensor& x) const;

 private:
  Conv conv_;
};

class LayerNorm {
 public:
  LayerNorm(Weights& weights, const std::string& name, int64_t width);

  Tensor operator()(const Tensor& x) const;

 private:
  Tensor gain_;
  Tensor bias_;
};

/// Layer normalisation with no parameters.
Tensor normalise(const Tensor& x);

/// Takes and returns [batch, tokens, heads, head width]. `mask` is added to the scores.
Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value,
              const std::optional<Tensor>& mask = {});

}  // namespace embodiedhead::nn
