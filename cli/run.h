// One job, with its figures and its last words.
#pragma once

#include "cli/console.h"
#include "cli/options.h"

namespace warpenc::cli {

void run(const Options& options, Console& console);

}  // namespace warpenc::cli
