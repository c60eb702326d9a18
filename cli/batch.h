// From a command to a job for each input.
#pragma once

#include <vector>

#include "cli/command_line.h"
#include "cli/console.h"

namespace warpenc::cli {

// Names each output, and makes their folder. Throws UsageError for names that clash and options that contradict.
std::vector<Options> plan_jobs(const Command& command);

// A job that fails does not stop the others. Returns whether all succeeded.
bool run_jobs(const std::vector<Options>& jobs, bool quiet);

}  // namespace warpenc::cli
