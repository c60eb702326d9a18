// Decodes and encodes the parts of a long file side by side, and joins them into one stream.
#pragma once

#include <cstdint>
#include <vector>

#include "media/transcode/decoded_source.h"
#include "media/transcode/report.h"

namespace warpenc::media {

// Takes a packet, and the number of its stream.
using StreamSink = std::function<void(size_t, const warpenc_packet&)>;

// How each part is encoded. A ladder makes several streams of it, and all else one.
struct PartCoding {
  std::function<Costs(DecodedSource&, const std::string& device, const GoesOn&, const StreamSink&)> encode;
  std::vector<int> reorder_depths;  // For each stream.
  size_t reconstruction_bytes = 0;
  int64_t pixels = 0;  // Of the pictures of all streams together.
};

// The frames of the output at which new parts start. They depend on the file and the settings, never on the devices.
// Empty where the file is short or cannot be cut, or where parts would break a promise of the settings.
std::vector<int64_t> plan_cuts(const Job& job, Source& source, Listener& listener);

// `sink` is called on this thread. The report gets the number of parts and their costs.
void encode_parts(const Job& job, Source& source, const std::vector<int64_t>& cuts, const PartCoding& coding,
                  const StreamSink& sink, Listener& listener, Report& report);

}  // namespace warpenc::media
