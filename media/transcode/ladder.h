// One input into an HLS or DASH ladder. Each frame is decoded once, and each rung's encoder scales it for itself.
#pragma once

#include "media/base/listener.h"
#include "media/files/output_file.h"
#include "media/transcode/job.h"
#include "media/transcode/report.h"

namespace warpenc::media {

// `index` is the master playlist or the manifest, with its folder. A stop throws Stopped.
Report write_ladder(const Job& job, OutputFile& index, Listener& listener);

}  // namespace warpenc::media
