// One input to its finished outputs. This is where a front end starts.
#pragma once

#include <memory>

#include "media/transcode/pass.h"

namespace warpenc::media {

struct Transcoded {
  Report report;
  std::unique_ptr<Outputs> outputs;  // None for clips, which have their names already.

  void commit() const;
};

// The outputs get their names only when the caller commits them. After a stop they hold the frames that were read, or
// it throws Stopped.
Transcoded transcode(Job job, Listener& listener);

}  // namespace warpenc::media
