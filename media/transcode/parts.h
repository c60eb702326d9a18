// Decodes and encodes the parts of a long file side by side, and joins them into one stream.
#pragma once

#include <cstdint>
#include <vector>

#include "media/transcode/encoding.h"
#include "media/transcode/report.h"

namespace warpenc::media {

// The input's timestamps at which new parts start. They depend on the file and the settings, never on the devices.
// Empty where the file is short or cannot be cut, or where parts would break a promise of the settings.
std::vector<int64_t> plan_cuts(const Job& job, Source& source, Listener& listener);

// `sink` is called on this thread. The report gets the parts' memory, and the sum of their stages' times.
void encode_parts(const Job& job, Source& source, const std::vector<int64_t>& cuts, int reorder_depth, bool is_audited,
                  const PacketSink& sink, Listener& listener, Report& report);

}  // namespace warpenc::media
