// Opens an encoder for a source, and runs the one through the other.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "media/transcode/job.h"
#include "media/transcode/report.h"
#include "media/transcode/source.h"

namespace warpenc::media {

using PacketSink = std::function<void(const warpenc_packet&)>;

// What the source's video is after the crop, the scale and the user's settings. Throws if the crop passes its edges.
VideoFormat output_format(const Job& job, const VideoFormat& source);

// The one that its encoder will declare.
std::string level_of(const Job& job, const VideoFormat& source);

// With `is_audited`, the caller corrects the level in the finished file, so the encoder does not warn of it.
Encoder open_encoder(const Job& job, const VideoFormat& source, const std::string& device, bool is_audited,
                     Listener& listener);

// Encodes until the source ends, the listener wants a stop, or `goes_on` says no.
// A stop leaves any pass file as it was, and in a first pass it throws Stopped.
Costs encode(const Job& job, Source& source, Encoder& encoder, const GoesOn& goes_on, const PacketSink& sink,
             Listener& listener);

}  // namespace warpenc::media
