#include "head/checked_file.hpp"

#include "base/fail.hpp"

namespace embodiedhead::head {

Tensor CheckedFile::floats(const std::string& name, at::IntArrayRef shape) const {
  Tensor tensor = file.read(name, shape).to(at::kFloat);
  if (tensor.numel() == 0) bad_file(file.path(), "{} is empty", name);
  if (!tensor.isfinite().all().item<bool>()) bad_file(file.path(), "{} is not finite", name);
  return tensor;
}

Tensor CheckedFile::indices(const std::string& name, at::IntArrayRef shape, int64_t limit,
                            int64_t least) const {
  Tensor tensor = file.read(name, shape).to(at::kLong);
  if (tensor.numel() == 0) bad_file(file.path(), "{} is empty", name);
  if (tensor.min().item<int64_t>() < least || tensor.max().item<int64_t>() >= limit) {
    bad_file(file.path(), "{} has an index out of range", name);
  }
  return tensor;
}

std::vector<int64_t> CheckedFile::parents(int64_t joints) const {
  const Tensor stored = indices("parents", {joints}, joints, -1);
  if ((stored >= at::arange(joints)).any().item<bool>()) {
    bad_file(file.path(), "a joint comes before its parent");
  }
  return {elements<int64_t>(stored).begin(), elements<int64_t>(stored).end()};
}

}  // namespace embodiedhead::head
