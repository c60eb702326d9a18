// The planes of the input formats, and the checks that a caller's frame must pass before any pixel is read.
#pragma once

#include <cstdint>

#include "encoder/config/config.h"
#include "encoder/input/picture.h"
#include "warpenc/warpenc.h"

namespace warpenc::api {

// Far beyond any real pitch, and it keeps every product of a pitch and a row in range.
inline constexpr ptrdiff_t kMaxPitch = INT32_MAX;

// C lets an enum hold any int. In C++, reading such a value as the enum is undefined.
template <typename Enum>
int raw_value(const Enum& field) {
  static_assert(sizeof(Enum) == sizeof(int));
  return load<int>(&field);
}

SampleDepth depth_of(warpenc_format format);

// These throw EncoderError with WARPENC_ERROR_ARGUMENT.
void check_loan_format(const warpenc_frame& frame);
bool is_on_gpu(const warpenc_memory& field);
void check_size(Extent size, const Config& config);
InputPicture read_frame(const warpenc_frame& frame, const Config& config);

void apply_crop(const Config& config, InputPicture& picture);

// Makes `frame` a host frame in its own format whose planes fill `buffer` without gaps.
void lay_out_packed(warpenc_frame& frame, const Config& config, uint8_t* buffer);

// Whether a checked frame is as lay_out_packed leaves it.
bool is_packed(const warpenc_frame& frame, const Config& config);

}  // namespace warpenc::api
