#pragma once

#include <opencv2/core.hpp>

namespace embodiedhead::fit {

/// Carries a person on past the edges of their photo, which fills only `seen`: hair is rounded off,
/// and shoulders slope away and down. `neck` is where theirs is, and `unit` their eyes' span.
void complete_person(cv::Mat3f& colour, cv::Mat1f& matte, const cv::Rect& seen, cv::Point2f neck,
                     float unit);

}  // namespace embodiedhead::fit
