// One run, from an input to its finished outputs.
#pragma once

#include "cli/console.h"
#include "cli/options.h"

namespace warpenc::cli {

void transcode(Options options, Console& console);

}  // namespace warpenc::cli
