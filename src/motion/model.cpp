#include "motion/model.hpp"

namespace embodiedhead::motion {

Tensor sample(const MotionModel& model, const Inputs& inputs, const Tensor& noise, int steps) {
  const Condition condition = model.condition(inputs);
  Tensor x = noise;
  for (int step = 0; step < steps; ++step) {
    const Tensor time = at::full({x.size(0)}, static_cast<double>(step) / steps, x.options());
    x = x.add(model.velocity(condition, x, time), 1.0 / steps);
  }
  return x;
}

}  // namespace embodiedhead::motion
