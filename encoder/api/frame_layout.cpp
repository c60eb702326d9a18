#include "encoder/api/frame_layout.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "encoder/api/guard.h"
#include "encoder/text.h"

namespace warpenc::api {
namespace {

// Far beyond any real pitch, and it keeps every product of a pitch and a row in range.
constexpr ptrdiff_t kMaxPitch = std::numeric_limits<int32_t>::max();

// C lets an enum hold any int. In C++, reading such a value as the enum is undefined.
template <typename Enum>
int raw_value(const Enum& field) {
  static_assert(sizeof(Enum) == sizeof(int));
  int value = 0;
  std::memcpy(&value, &field, sizeof value);
  return value;
}

ptrdiff_t row_bytes(const warpenc_frame& frame, int plane) {
  return plane > 0 && frame.format == WARPENC_FORMAT_I420 ? frame.width / 2 : frame.width;
}

void check_plane(const warpenc_frame& frame, int plane) {
  if (frame.planes[plane] == nullptr) refuse_argument(formatted("the frame's plane {} is NULL", plane));
  const ptrdiff_t pitch = frame.pitches[plane];
  const ptrdiff_t row = row_bytes(frame, plane);
  if ((pitch > -row && pitch < row) || pitch > kMaxPitch || pitch < -kMaxPitch) {
    refuse_argument(formatted("the pitch of plane {} is {}: use {} to {}, or the negative for bottom-up rows", plane,
                              pitch, row, kMaxPitch));
  }
}

}  // namespace

int plane_count(const warpenc_frame& frame) { return frame.format == WARPENC_FORMAT_I420 ? 3 : 2; }

void check_format(const warpenc_frame& frame) {
  const int format = raw_value(frame.format);
  if (format != WARPENC_FORMAT_I420 && format != WARPENC_FORMAT_NV12) {
    refuse_argument(formatted("the frame's format is {}: use WARPENC_FORMAT_I420 or WARPENC_FORMAT_NV12", format));
  }
}

void check_frame(const warpenc_frame& frame, const Config& config) {
  check_format(frame);
  const int memory = raw_value(frame.memory);
  if (memory != WARPENC_MEMORY_HOST && memory != WARPENC_MEMORY_CUDA) {
    refuse_argument(formatted("the frame's memory is {}: use WARPENC_MEMORY_HOST or WARPENC_MEMORY_CUDA", memory));
  }
  if (frame.width != config.width || frame.height != config.height) {
    refuse_argument(formatted("the frame is {}x{}, but the encoder was opened for {}x{}", frame.width, frame.height,
                              config.width, config.height));
  }
  for (int plane = 0; plane < plane_count(frame); ++plane) check_plane(frame, plane);
}

void lay_out_packed(warpenc_frame& frame, const Config& config, uint8_t* buffer) {
  frame.memory = WARPENC_MEMORY_HOST;
  frame.width = config.width;
  frame.height = config.height;
  std::ranges::fill(frame.planes, nullptr);
  std::ranges::fill(frame.pitches, 0);
  for (int plane = 0; plane < plane_count(frame); ++plane) {
    frame.planes[plane] = buffer;
    frame.pitches[plane] = row_bytes(frame, plane);
    buffer += frame.pitches[plane] * (plane == 0 ? frame.height : frame.height / 2);
  }
}

bool is_packed(const warpenc_frame& frame, const Config& config) {
  warpenc_frame packed = frame;
  lay_out_packed(packed, config, static_cast<uint8_t*>(frame.planes[0]));
  const int planes = plane_count(frame);
  return frame.memory == packed.memory && std::equal(frame.planes, frame.planes + planes, packed.planes) &&
         std::equal(frame.pitches, frame.pitches + planes, packed.pitches);
}

}  // namespace warpenc::api
