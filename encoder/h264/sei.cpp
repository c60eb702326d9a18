#include "encoder/h264/sei.h"

#include "encoder/base/bit_writer.h"
#include "encoder/h264/nal.h"

namespace warpenc::h264 {
namespace {

constexpr int kBufferingPeriod = 0;
constexpr int kPictureTiming = 1;
constexpr int kRecoveryPoint = 6;
constexpr int kMasteringDisplay = 137;
constexpr int kLightLevels = 144;
constexpr int kUndeclaredOffsetBits = 24;  // time_offset_length, where no HRD gives it (clause E.2.2).

SeiMessage message_of(int type, BitWriter& payload) {
  if (!payload.aligned()) payload.put_trailing_bits();
  return {type, {payload.bytes().begin(), payload.bytes().end()}};
}

// Clause D.1.3. FFmpeg and NVENC take cnt_dropped_flag to mean drop-frame counting, so it is set on every picture.
void write_clock_timestamp(const warpenc_timecode& timecode, BitWriter& out) {
  const bool drops = timecode.drop_frame != 0;
  out.put_bits(0, 2);              // ct_type: progressive
  out.put_flag(true);              // nuit_field_based_flag: a frame is two ticks
  out.put_bits(drops ? 4 : 0, 5);  // counting_type
  out.put_flag(true);              // full_timestamp_flag
  out.put_flag(false);             // discontinuity_flag
  out.put_flag(drops);             // cnt_dropped_flag
  out.put_bits(timecode.frames, 8);
  out.put_bits(timecode.seconds, 6);
  out.put_bits(timecode.minutes, 6);
  out.put_bits(timecode.hours, 5);
}

}  // namespace

SeiMessage buffering_period(uint32_t delay, uint32_t offset) {
  BitWriter out;
  out.put_ue(0);  // seq_parameter_set_id
  out.put_bits(delay, kInitialDelayBits);
  out.put_bits(offset, kInitialDelayBits);
  return message_of(kBufferingPeriod, out);
}

SeiMessage picture_timing(const Config& config, const std::optional<warpenc_timecode>& timecode, int64_t removal_delay,
                          int64_t output_delay) {
  const bool has_hrd = config.hrd != Hrd::kNone;
  BitWriter out;
  for (const int64_t delay : {removal_delay, output_delay}) {
    if (has_hrd) out.put_bits(static_cast<uint32_t>(delay % (1 << kPictureDelayBits)), kPictureDelayBits);
  }
  if (config.timecodes) {
    out.put_bits(0, 4);                  // pic_struct: a frame
    out.put_flag(timecode.has_value());  // clock_timestamp_flag
    if (timecode) write_clock_timestamp(*timecode, out);
    if (timecode && !has_hrd) out.put_bits(0, kUndeclaredOffsetBits);  // time_offset
  }
  return message_of(kPictureTiming, out);
}

SeiMessage recovery_point(int frames) {
  BitWriter out;
  out.put_ue(frames);
  out.put_flag(true);   // exact_match_flag
  out.put_flag(false);  // broken_link_flag
  out.put_bits(0, 2);   // changing_slice_group_idc
  return message_of(kRecoveryPoint, out);
}

std::vector<SeiMessage> hdr_messages(const Config& config) {
  std::vector<SeiMessage> messages;
  if (const auto& display = config.mastering_display) {
    BitWriter out;
    for (const int value : display->chromaticities) out.put_bits(value, 16);
    for (const int value : {display->max_luminance, display->min_luminance}) out.put_bits(value, 32);
    messages.push_back(message_of(kMasteringDisplay, out));
  }
  if (const auto& levels = config.light_levels) {
    BitWriter out;
    for (const int value : {levels->brightest_pixel, levels->brightest_frame}) out.put_bits(value, 16);
    messages.push_back(message_of(kLightLevels, out));
  }
  return messages;
}

bool is_encoders_sei(int type) { return type == kBufferingPeriod || type == kPictureTiming || type == kRecoveryPoint; }

// Clause 7.3.2.3.
void append_sei(const SeiMessage& message, std::vector<uint8_t>& out) {
  BitWriter rbsp;
  for (size_t value : {static_cast<size_t>(message.type), message.payload.size()}) {
    for (; value >= 255; value -= 255) rbsp.put_bits(255, 8);
    rbsp.put_bits(static_cast<uint32_t>(value), 8);
  }
  rbsp.put_bytes(message.payload);
  rbsp.put_trailing_bits();
  append_nal(NalType::kSei, NalPriority::kDisposable, rbsp.bytes(), out);
}

}  // namespace warpenc::h264
