// The planes of the input formats, and the checks that a caller's frame must pass before any pixel is read.
#pragma once

#include <cstdint>

#include "encoder/config.h"
#include "warpenc/warpenc.h"

namespace warpenc::api {

int plane_count(const warpenc_frame& frame);

// These throw EncoderError with WARPENC_ERROR_ARGUMENT.
void check_format(const warpenc_frame& frame);
void check_frame(const warpenc_frame& frame, const Config& config);

// Makes `frame` a host frame in its own format whose planes fill `buffer` without gaps.
void lay_out_packed(warpenc_frame& frame, const Config& config, uint8_t* buffer);

// Whether a checked frame is as lay_out_packed leaves it.
bool is_packed(const warpenc_frame& frame, const Config& config);

}  // namespace warpenc::api
