#pragma once

#include "fit/blend_shapes.hpp"
#include "fit/portrait.hpp"

namespace embodiedhead::fit {

/// By the sharp lines of a bridge and two lower rims. It misses glasses with no rims.
bool wears_glasses(const Portrait& portrait);

/// Stills the skin wherever a frame may lie, so that it keeps its shape. The lids still move.
void hold_glasses(const Face& face, const Vector2f& point, Offsets& offsets);

}  // namespace embodiedhead::fit
