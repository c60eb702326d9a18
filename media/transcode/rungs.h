// The sizes, bitrates and keyframes of a ladder.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "media/base/listener.h"
#include "media/base/video_format.h"
#include "media/transcode/job.h"

namespace warpenc::media {

struct PlannedRung {
  std::string name;
  Job job;  // With its size and its settings.
  // In kb/s and kb. Under a CRF, the bitrate is 0.
  double bitrate;
  double max_bitrate;
  double buffer;
};

struct LadderPlan {
  std::vector<PlannedRung> rungs;  // From the top down.
  int64_t segment_frames;
  int64_t keyint;  // It divides a segment. The encoders leave keyframes to the caller.
};

// Throws UsageError for what a ladder cannot have, and for what only a ladder can.
void check_ladder_choices(const Job& job);

LadderPlan plan_ladder(const Job& job, const VideoFormat& source, Listener& listener);

// Makes the settings such that the parts between these frames, each encoded alone, join into streams that keep to the
// rungs' buffers. Where none can, it changes nothing and returns false.
bool allow_for_parts(const std::vector<int64_t>& cuts, const VideoFormat& source, LadderPlan& plan);

}  // namespace warpenc::media
