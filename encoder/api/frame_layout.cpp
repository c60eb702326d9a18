#include "encoder/api/frame_layout.h"

#include <algorithm>

#include "encoder/api/frame_colour.h"
#include "encoder/api/guard.h"
#include "encoder/base/text.h"
#include "encoder/settings/keys.h"

namespace warpenc::api {
namespace {

bool is_planar(const warpenc_frame& frame) {
  return frame.format == WARPENC_FORMAT_I420 || frame.format == WARPENC_FORMAT_I010;
}

int plane_count(const warpenc_frame& frame) { return is_planar(frame) ? 3 : 2; }

ptrdiff_t row_bytes(const warpenc_frame& frame, int plane) {
  const ptrdiff_t samples = plane == 0 ? frame.width : divide_up(frame.width, 2) * (is_planar(frame) ? 1 : 2);
  return samples * bytes_of(depth_of(frame.format));
}

void check_format(const warpenc_frame& frame) {
  const int format = raw_value(frame.format);
  if (format < WARPENC_FORMAT_I420 || format > WARPENC_FORMAT_P010) {
    refuse_argument(formatted("the frame's format is {}: use WARPENC_FORMAT_I420, _NV12, _I010 or _P010", format));
  }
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

SampleDepth depth_of(warpenc_format format) {
  if (format == WARPENC_FORMAT_I010) return SampleDepth::k10Low;
  return format == WARPENC_FORMAT_P010 ? SampleDepth::k10High : SampleDepth::k8;
}

void check_loan_format(const warpenc_frame& frame) {
  check_format(frame);
  if (depth_of(frame.format) == SampleDepth::k8) return;
  refuse_argument("a borrowed frame has 8 bits: use WARPENC_FORMAT_I420 or WARPENC_FORMAT_NV12");
}

bool is_on_gpu(const warpenc_memory& field) {
  const int memory = raw_value(field);
  if (memory != WARPENC_MEMORY_HOST && memory != WARPENC_MEMORY_CUDA) {
    refuse_argument(formatted("the frame's memory is {}: use WARPENC_MEMORY_HOST or WARPENC_MEMORY_CUDA", memory));
  }
  return memory == WARPENC_MEMORY_CUDA;
}

void check_size(Extent size, const Config& config) {
  const auto refuse = [&](const std::string& cause) {
    refuse_argument(formatted("the frame is {}x{}, but {}", size.width, size.height, cause));
  };
  const Crop crop = config.crop.value_or(Crop{size.width, size.height});
  if (!config.scale && (crop.width != config.width || crop.height != config.height)) {
    refuse(formatted("the encoder was opened for {}x{}{}", config.width, config.height,
                     config.crop ? formatted(", and the crop is {}x{}", crop.width, crop.height) : ""));
  }
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > settings::kMaxInputSide) {
    refuse(formatted("a side must be from 1 to {}", settings::kMaxInputSide));
  }
  if (crop.x + crop.width > size.width || crop.y + crop.height > size.height) {
    refuse(formatted("the crop is {}x{} at {},{}", crop.width, crop.height, crop.x, crop.y));
  }
}

void apply_crop(const Config& config, InputPicture& picture) {
  if (!config.crop) return;
  const Crop& crop = *config.crop;
  for (int plane = 0; plane < 3; ++plane) {
    const int shift = plane > 0 && !picture.rgb ? 1 : 0;
    picture.planes[plane].samples = picture.planes[plane].at(crop.x >> shift, crop.y >> shift);
  }
  picture.size = {std::min(crop.width, picture.size.width - crop.x),
                  std::min(crop.height, picture.size.height - crop.y)};
}

InputPicture read_frame(const warpenc_frame& frame, const Config& config) {
  check_format(frame);
  InputPicture picture;
  picture.on_gpu = is_on_gpu(frame.memory);
  picture.cuda_stream = frame.cuda_stream;
  picture.size = {frame.width, frame.height};
  check_size(picture.size, config);
  picture.colour = read_colour(frame, config);
  const int bytes = picture.sample_bytes();
  for (int plane = 0; plane < plane_count(frame); ++plane) {
    check_plane(frame, plane);
    picture.planes[plane] = {static_cast<const uint8_t*>(frame.planes[plane]), frame.pitches[plane], bytes};
  }
  if (!is_planar(frame)) {
    picture.planes[1].step = 2 * bytes;
    picture.planes[2] = picture.planes[1];
    picture.planes[2].samples += bytes;
  }
  apply_crop(config, picture);
  return picture;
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
