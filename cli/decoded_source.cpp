#include "cli/decoded_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "cli/timestamp_mender.h"

namespace warpenc::cli {
namespace {

// A bare stream is timed in fields, since its frames may ask to be shown for three, as film on a DVD does.
constexpr int kFieldsPerFrame = 2;

AVFrame* first_frame(Decoder& decoder, const Demuxer& demuxer) {
  AVFrame* frame = decoder.next();
  if (frame == nullptr) throw std::runtime_error(fmt::format("{} has no frames that can be decoded", demuxer.name()));
  return frame;
}

// A bare stream has only the timestamps that libav makes up.
bool has_timestamps(const Demuxer& demuxer) {
  const AVInputFormat& format = *demuxer.context().iformat;
  // FFmpeg 5.1 does not set the flag on these.
  return (format.flags & AVFMT_NOTIMESTAMPS) == 0 && av_match_name(format.name, "h264,hevc,mpegvideo") == 0;
}

AVRational frame_rate(const Demuxer& demuxer, const Decoder& decoder, AVFrame& frame) {
  AVStream& stream = demuxer.video();
  // The guess favours common rates, and would spoil one that is stated exactly.
  if (demuxer.is_y4m()) return av_inv_q(stream.time_base);
  if (!has_timestamps(demuxer) && decoder.stated_rate().num > 0) return decoder.stated_rate();
  for (const AVRational rate : {av_guess_frame_rate(&demuxer.context(), &stream, &frame), stream.avg_frame_rate}) {
    if (rate.num > 0 && rate.den > 0) return rate;
  }
  return VideoFormat().fps;
}

int64_t estimate_frames(const Demuxer& demuxer, AVRational fps) {
  if (demuxer.video().nb_frames > 0) return demuxer.video().nb_frames;
  const int64_t duration = demuxer.context().duration;
  return duration > 0 ? av_rescale_q(duration, kMicroseconds, av_inv_q(fps)) : 0;
}

// What a player needs in order to show the pictures as it showed the input's.
std::vector<SideData> display_side_data(const AVStream& stream, const AVFrame& frame) {
  std::vector<SideData> kept;
  for (const AVPacketSideDataType type : {AV_PKT_DATA_DISPLAYMATRIX, AV_PKT_DATA_SPHERICAL, AV_PKT_DATA_STEREO3D,
                                          AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_CONTENT_LIGHT_LEVEL}) {
    std::span<const uint8_t> data = side_data(stream, type);
    if (data.empty() && type == AV_PKT_DATA_DISPLAYMATRIX) {
      const AVFrameSideData* in_band = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
      if (in_band != nullptr) data = {in_band->data, in_band->size};
    }
    if (!data.empty()) kept.push_back({type, {data.begin(), data.end()}});
  }
  return kept;
}

}  // namespace

DecodedSource::DecodedSource(const std::string& path, Console& console)
    : console_(console),
      demuxer_(path),
      decoder_(demuxer_),
      first_frame_(first_frame(decoder_, demuxer_)),
      first_width_(first_frame_->width),
      first_height_(first_frame_->height),
      converter_(*first_frame_) {
  AVStream& stream = demuxer_.video();
  format_.width = converter_.width();
  format_.height = converter_.height();
  format_.fps = frame_rate(demuxer_, decoder_, *first_frame_);
  format_.timebase = has_timestamps(demuxer_) ? stream.time_base : av_div_q({1, kFieldsPerFrame}, format_.fps);
  format_.sample_aspect = storable_aspect(av_guess_sample_aspect_ratio(&demuxer_.context(), &stream, first_frame_));
  format_.colour = converter_.colour();
  format_.side_data = display_side_data(stream, *first_frame_);
  format_.estimated_frames = estimate_frames(demuxer_, format_.fps);
  give_first_notices();
}

int64_t DecodedSource::feed(Encoder& encoder, int64_t limit, const std::function<void()>& after_frame) {
  TimestampMender mender(format_.timebase);
  int64_t origin = 0;
  int64_t count = 0;
  for (const AVFrame* decoded = first_frame_; decoded != nullptr; decoded = ++count < limit ? decode() : nullptr) {
    give_frame_notices(*decoded);
    warpenc_frame frame = convert(*decoded);
    frame.duration = duration_of(*decoded);
    const int64_t pts = mender.mend(timestamp_of(*decoded), frame.duration);
    if (count == 0) origin = demuxer_.set_origin(pts, format_.timebase);
    frame.pts = pts - origin;
    encoder.send(frame);
    after_frame();
  }
  if (const int64_t damaged = decoder_.damaged_frames(); damaged > 0) {
    console_.notice(fmt::format("{} is damaged: {} of its frames had errors", demuxer_.name(), damaged));
  }
  return count;
}

void DecodedSource::give_first_notices() {
  if (format_.width != first_width_ || format_.height != first_height_) {
    console_.notice(fmt::format("4:2:0 video needs even sides, so {}x{} becomes {}x{} by repeating the edge",
                                first_width_, first_height_, format_.width, format_.height));
  }
  const AVColorTransferCharacteristic transfer = format_.colour.transfer;
  if (transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67) {
    console_.notice(
        fmt::format("the video is HDR ({}); it is cut to 8 bits and stays tagged as HDR, without tone mapping, so "
                    "players that ignore the tags will show it washed out",
                    transfer == AVCOL_TRC_SMPTE2084 ? "PQ" : "HLG"));
  }
}

void DecodedSource::give_frame_notices(const AVFrame& frame) {
  if (is_interlaced(frame)) console_.notice(kInterlacedNotice);
  if (frame.width != first_width_ || frame.height != first_height_) {
    console_.notice(fmt::format("the size changes in mid-stream; all is scaled to {}x{}", first_width_, first_height_));
  }
}

int64_t DecodedSource::timestamp_of(const AVFrame& frame) const {
  return has_timestamps(demuxer_) ? frame.best_effort_timestamp : AV_NOPTS_VALUE;
}

int64_t DecodedSource::duration_of(const AVFrame& frame) const {
  if (!has_timestamps(demuxer_)) return kFieldsPerFrame + frame.repeat_pict;
  if (frame_duration(frame) > 0) return frame_duration(frame);
  return std::max<int64_t>(1, av_rescale_q(1, av_inv_q(format_.fps), format_.timebase));
}

AVFrame* DecodedSource::decode() {
  const ScopedTimer timer(decode_time_.seconds);
  return decoder_.next();
}

warpenc_frame DecodedSource::convert(const AVFrame& frame) {
  const ScopedTimer timer(convert_time_.seconds);
  return converter_.convert(frame);
}

}  // namespace warpenc::cli
