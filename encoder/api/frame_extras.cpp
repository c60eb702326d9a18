#include "encoder/api/frame_extras.h"

#include <algorithm>
#include <cstdlib>

#include "cuda/kernels/core/qp.h"
#include "encoder/api/guard.h"
#include "encoder/base/text.h"
#include "encoder/settings/keys.h"

namespace warpenc::api {
namespace {

constexpr size_t kMaxMessages = 256;
constexpr size_t kMaxPayloadBytes = 1 << 20;
constexpr int kMaxSeiType = 65535;

SeiMessage read_message(const warpenc_sei& sei, const Codec& codec) {
  if (sei.type < 0 || sei.type > kMaxSeiType || codec.is_encoders_sei(sei.type)) {
    refuse_argument(formatted("an SEI message's type is {}: use 2 to {}, but not 6", sei.type, kMaxSeiType));
  }
  if (sei.size > kMaxPayloadBytes) {
    refuse_argument(formatted("an SEI message's size is {}: use 0 to {}", sei.size, kMaxPayloadBytes));
  }
  if (sei.size > 0) require(sei.payload, "an SEI message's payload");
  return {sei.type, {sei.payload, sei.payload + sei.size}};
}

std::optional<Rational> read_aspect(const warpenc_frame& frame) {
  if (frame.sar_width == 0 && frame.sar_height == 0) return std::nullopt;
  if (frame.sar_width > 0 && frame.sar_height > 0) {
    const Rational aspect = approximate({frame.sar_width, frame.sar_height}, settings::kMaxAspectTerm);
    if (aspect.num > 0 && aspect.den > 0) return aspect;
  }
  refuse_argument(formatted("the frame's sar is {0}:{1}: use 1:{2} to {2}:1, or 0:0 for no change", frame.sar_width,
                            frame.sar_height, settings::kMaxAspectTerm));
}

warpenc_timecode read_timecode(const warpenc_timecode& timecode, const Config& config) {
  if (!config.timecodes) refuse_argument("the frame has a timecode: open the encoder with timecodes on");
  check_range("the timecode's hours", timecode.hours, 0, 23);
  check_range("the timecode's minutes", timecode.minutes, 0, 59);
  check_range("the timecode's seconds", timecode.seconds, 0, 59);
  check_range("the timecode's frames", timecode.frames, 0, UINT8_MAX);
  return timecode;
}

}  // namespace

FrameRequest read_extras(const warpenc_frame& frame, const Config& config) {
  FrameRequest request;
  request.keyframe = frame.force_keyframe != 0;
  request.aspect = read_aspect(frame);
  if (frame.timecode != nullptr) request.timecode = read_timecode(*frame.timecode, config);
  if (frame.sei_count > kMaxMessages) {
    refuse_argument(formatted("the frame's sei_count is {}: use 0 to {}", frame.sei_count, kMaxMessages));
  }
  if (frame.sei_count > 0 && config.codec->is_encoders_sei == nullptr) {
    refuse_argument(
        formatted("the frame's sei_count is {}, but {} has no SEI messages", frame.sei_count, config.codec->name));
  }
  for (size_t i = 0; i < frame.sei_count; ++i)
    request.sei.push_back(read_message((&require(frame.sei, "the frame's sei"))[i], *config.codec));
  if (frame.qp_offsets == nullptr) return request;
  std::vector<int8_t>& offsets = request.qp_offsets;
  offsets.assign(frame.qp_offsets, frame.qp_offsets + ptrdiff_t{config.mb_width()} * config.mb_height());
  const auto bad = std::ranges::find_if(offsets, [](int offset) { return std::abs(offset) > kMaxQp; });
  if (bad != offsets.end()) {
    refuse_argument(
        formatted("the frame's qp_offsets[{0}] is {1}: use -{2} to {2}", bad - offsets.begin(), int{*bad}, kMaxQp));
  }
  return request;
}

}  // namespace warpenc::api
