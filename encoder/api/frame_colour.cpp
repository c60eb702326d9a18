#include "encoder/api/frame_colour.h"

#include "encoder/api/frame_layout.h"
#include "encoder/api/guard.h"
#include "encoder/colour/spaces.h"
#include "encoder/colour/stream_colour.h"

namespace warpenc::api {
namespace {

constexpr int kMaxPeakNits = 65535;  // As far as MaxCLL goes.
constexpr size_t kMaxProfileBytes = 1 << 26;

int read_tag(const char* name, int code_point) {
  check_range(name, code_point, 0, UINT8_MAX);
  return code_point == 0 ? colour::kUnspecified : code_point;
}

Colour read_tags(const warpenc_colour& given) {
  Colour tags;
  tags.primaries = read_tag("the frame's colour.primaries", given.primaries);
  tags.transfer = read_tag("the frame's colour.transfer", given.transfer);
  tags.matrix = read_tag("the frame's colour.matrix", given.matrix);
  check_range("the frame's colour.range", raw_value(given.range), WARPENC_RANGE_UNSPECIFIED, WARPENC_RANGE_FULL);
  if (given.range != WARPENC_RANGE_UNSPECIFIED) tags.full_range = given.range == WARPENC_RANGE_FULL;
  check_range("the frame's colour.chroma_location", given.chroma_location, 0, 6);
  if (given.chroma_location > 0) tags.chroma_location = given.chroma_location - 1;
  return tags;
}

}  // namespace

colour::Source read_colour(const warpenc_frame& frame, const Config& config) {
  check_range("the frame's peak_nits", frame.peak_nits, 0, kMaxPeakNits);
  check_range("the frame's icc_profile_size", static_cast<int64_t>(frame.icc_profile_size), 0, kMaxProfileBytes);
  if (frame.icc_profile_size > 0) require(frame.icc_profile, "the frame's icc_profile");
  colour::Source source{colour::filled_in(read_tags(frame.colour), config.input_colour),
                        depth_of(frame.format),
                        frame.peak_nits,
                        {frame.icc_profile, frame.icc_profile + frame.icc_profile_size}};
  colour::check_convertible(source, config);
  return source;
}

warpenc_colour public_colour(const Colour& tags) {
  const warpenc_range range = tags.full_range.value_or(false) ? WARPENC_RANGE_FULL : WARPENC_RANGE_LIMITED;
  return {tags.primaries, tags.transfer, tags.matrix, tags.full_range ? range : WARPENC_RANGE_UNSPECIFIED,
          tags.chroma_location.value_or(-1) + 1};
}

}  // namespace warpenc::api
