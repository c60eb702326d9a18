// Supplemental enhancement information (Annex D).
#pragma once

#include <cstdint>
#include <vector>

#include "encoder/frames/frame_request.h"

namespace warpenc::h264 {

// The lengths of the fields that the SPS declares.
inline constexpr int kInitialDelayBits = 32;
inline constexpr int kPictureDelayBits = 24;

// In periods of a 90 kHz clock: how long the buffer has been filling, and how much longer it could.
SeiMessage buffering_period(uint32_t delay, uint32_t offset);
// Every picture needs one where the SPS declares an HRD or timecodes. The delays are the HRD's, in ticks: from the last
// buffering period's decoding to this picture's, and from there to its display.
SeiMessage picture_timing(const Config& config, const std::optional<warpenc_timecode>& timecode,
                          int64_t removal_delay = 0, int64_t output_delay = 0);
// A decoder that starts here is exact `frames` pictures later.
SeiMessage recovery_point(int frames);
// The mastering display and the light levels, where they are set. Each keyframe repeats them.
std::vector<SeiMessage> hdr_messages(const Config& config);

// Whether a message of this type says how to decode or time the stream, which only the encoder can know.
bool is_encoders_sei(int type);

// As a NAL unit of its own.
void append_sei(const SeiMessage& message, std::vector<uint8_t>& out);

}  // namespace warpenc::h264
