#pragma once

#include "fit/portrait.hpp"

namespace embodiedhead::fit {

/// Paints a plain crew-neck over an average portrait, whose collars never line up.
void paint_sweater(Portrait& portrait);

}  // namespace embodiedhead::fit
