#pragma once

#include "fit/face.hpp"
#include "head/arkit.hpp"

namespace embodiedhead::fit {

/// Where each ARKit weight, at 1, moves one point: a column for each weight, in face space.
using Offsets = Eigen::Matrix<float, 3, head::arkit::kWeights>;

// The shapes are smooth fields laid out on a face's own lids, lips and outline, so they fit any
// face and any mesh. The tracker and the avatar share them: what is learned is what is drawn.
// `face` has its lips shut.

Offsets skin_offsets(const Face& face, const Vector2f& point, Band band);
/// `side` is 0 for the subject's right eye.
Offsets iris_offsets(int side);
Offsets lower_teeth_offsets();
Offsets tongue_offsets();

}  // namespace embodiedhead::fit
