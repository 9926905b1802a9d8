#pragma once

#include <opencv2/core.hpp>

#include <memory>

#include "head/avatar.hpp"

namespace embodiedhead::fit {

/// Two rows of four faces: at rest, "ah", "oo", "ee", then a blink, a smile and two turns.
cv::Mat3b preview(const std::shared_ptr<const head::Avatar>& avatar, int size);

}  // namespace embodiedhead::fit
