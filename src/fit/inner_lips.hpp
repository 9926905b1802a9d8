#pragma once

#include "fit/portrait.hpp"

namespace embodiedhead::fit {

/// The portrait's face, with the inner edges of its lips moved to where the pixels have them.
/// Landmarks often miss a narrow smile's teeth, and put shut lips a little apart.
Face with_true_lips(const Portrait& portrait);

}  // namespace embodiedhead::fit
