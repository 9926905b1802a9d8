#include "data/motion_file.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/files.hpp"
#include "data/numpy.hpp"
#include "head/motion_csv.hpp"

namespace embodiedhead::data {
namespace {

namespace fs = std::filesystem;

SavedMotion from_npy(const fs::path& path) {
  Tensor frames = read_npy(path);
  if (frames.dim() == 3 && frames.size(0) == 1) frames = frames[0];  // A batch of one.
  for (const head::Layout& layout : head::layouts()) {
    if (has_shape(frames.sizes(), {-1, layout.size()})) return {&layout, frames};
  }
  bad_file(path, "has shape {}, but motion has 56, 115 or 60 columns", c10::str(frames.sizes()));
}

SavedMotion from_npz(const fs::path& path) {
  const auto arrays =
      read_npz(path, std::array<std::string, 5>{"exp", "pose", "shape", "eyes", "translation"});
  const auto array = [&](const std::string& name, int64_t rows, int64_t columns) {
    if (!arrays.contains(name)) bad_file(path, R"(has no array "{}")", name);
    const Tensor& found = arrays.at(name);
    if (!has_shape(found.sizes(), {rows, columns})) {
      bad_file(path, "{} should have shape [{}, {}] but has {}", name, rows, columns,
               c10::str(found.sizes()));
    }
    return found;
  };
  const Tensor pose = array("pose", -1, 6);
  const int64_t count = pose.size(0);
  const Tensor head = pose.slice(1, 0, 3);
  const Tensor jaw = pose.slice(1, 3);
  SavedMotion motion;
  if (arrays.contains("eyes") || arrays.contains("translation")) {
    motion = {&head::find_layout("flame"),
              at::cat({array("exp", count, 100), jaw, array("eyes", count, 6), head,
                       array("translation", count, 3)},
                      1)};
  } else {
    motion = {&head::find_layout("dualtalk"), at::cat({array("exp", count, 50), jaw, head}, 1)};
  }
  if (arrays.contains("shape")) motion.identity = array("shape", -1, -1)[0].clone();
  return motion;
}

}  // namespace

Tensor SavedMotion::in(const head::Layout& other) const {
  if (&other == layout) return frames;
  require(layout->is_flame() && other.is_flame(),
          R"(the motion's layout is "{}", but "{}" is needed)", layout->name, other.name);
  const Tensor moved = at::zeros({frames.size(0), other.size()});
  for (int i = 0; i < other.size(); ++i) {
    const auto& values = layout->values;
    const auto found = std::ranges::find(values, other.values[i].name, &head::Layout::Value::name);
    if (found != values.end()) moved.select(1, i).copy_(frames.select(1, found - values.begin()));
  }
  return moved;
}

SavedMotion read_motion(const fs::path& path) {
  if (extension_of(path) == ".npy") return from_npy(path);
  if (extension_of(path) == ".npz") return from_npz(path);
  const auto [layout, values] = head::read_motion_csv(path);
  return {layout, to_tensor(values).view({-1, layout->size()})};
}

}  // namespace embodiedhead::data
