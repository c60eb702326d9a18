// One input to its finished outputs. This is where a front end starts.
#pragma once

#include <memory>

#include "media/transcode/pass.h"

namespace warpenc::media {

struct Transcoded {
  Report report;
  std::unique_ptr<Outputs> outputs;  // Null if the work was stopped with nothing worth keeping.
};

// The outputs get their names only when the caller commits them. After a stop they hold the frames that were read.
Transcoded transcode(Job job, Listener& listener);

}  // namespace warpenc::media
