#pragma once

#include <string>

#include "eval/evaluate.hpp"

namespace embodiedhead::eval {

/// The results in the papers' own units, beside the published rows for the split of this name.
std::string as_tables(const Results& results, const std::string& split);

}  // namespace embodiedhead::eval
