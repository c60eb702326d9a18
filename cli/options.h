// What the command line asks for one input.
#pragma once

#include <string>

#include "media/transcode/job.h"

namespace warpenc::cli {

struct Options : media::Job {
  bool stats = false;
  std::string stats_json;  // Empty for none.
};

}  // namespace warpenc::cli
