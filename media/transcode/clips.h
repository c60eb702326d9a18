// Cuts one input into many clips, and decodes it once.
#pragma once

#include "media/base/listener.h"
#include "media/transcode/job.h"
#include "media/transcode/report.h"

namespace warpenc::media {

// Each clip gets its name when it is whole, and stays after a later failure. A stop throws Stopped.
Report cut_clips(const Job& job, Listener& listener);

}  // namespace warpenc::media
