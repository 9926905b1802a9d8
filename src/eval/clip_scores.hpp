#pragma once

#include <map>
#include <optional>
#include <string>

#include "head/flame.hpp"

namespace embodiedhead::eval {

/// By JSON pointer, such as "/dualtalk/fd/exp". What could not be measured is left out.
using Scores = std::map<std::string, double>;

/// What really happened in one clip. Motion is in the dualtalk layout.
struct Truth {
  Tensor motion;    ///< [frames, 56]
  Tensor partner;   ///< The same, or undefined.
  Tensor identity;  ///< FLAME's shape values.
  Tensor speaking;  ///< [frames], of bool
};

class ClipScorer {
 public:
  /// Without `flame` there are no vertex metrics. With `jaw_and_head_only`, predictions are taken
  /// to hold nothing else.
  ClipScorer(const head::Flame* flame, bool jaw_and_head_only);

  /// Everything is cut to the shortest.
  [[nodiscard]] Scores operator()(const Tensor& predicted, Truth truth) const;

 private:
  struct Group {
    std::string name;
    int64_t start;
    int64_t end;
    int clusters;

    [[nodiscard]] Tensor of(const Tensor& motion) const { return motion.slice(1, start, end); }
  };
  struct Mesh {
    const head::Flame* flame;
    Tensor lips;
    Tensor upper_face;
    head::SurfacePoints inner_lips;
  };
  using Parts = std::map<std::string, Tensor>;  ///< The frames that each of the paper's rows takes.

  void score_as_dualtalk(const Tensor& predicted, const Truth& truth, Scores& scores) const;
  void score_values(const Tensor& predicted, const Truth& truth, const Parts& parts,
                    Scores& scores) const;
  static void score_vertices(const Mesh& mesh, const Tensor& predicted, const Truth& truth,
                             const Parts& parts, Scores& scores);

  std::vector<Group> groups_;
  std::optional<Mesh> mesh_;
};

}  // namespace embodiedhead::eval
