#pragma once

#include "fit/portrait.hpp"
#include "fit/sheet.hpp"

namespace embodiedhead::fit {

struct Bust : Assembly {
  head::arkit::Pose shown{};  ///< What was taken out of the portrait.
  double decibels = 0;        ///< The PSNR of its face, at the portrait's own pose and expression.
};

/// Lays sheets of Gaussians over a portrait, and refines them until they draw it.
Bust make_bust(const Portrait& portrait);

}  // namespace embodiedhead::fit
