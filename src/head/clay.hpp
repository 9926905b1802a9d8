#pragma once

#include <memory>

#include "head/avatar.hpp"
#include "head/flame.hpp"

namespace embodiedhead::head {

/// FLAME's bare mesh as a shaded grey head, for looking at motion.
std::shared_ptr<const Avatar> clay_avatar(const Flame& flame, const Layout& layout,
                                          const Tensor& identity = at::zeros(0));

}  // namespace embodiedhead::head
