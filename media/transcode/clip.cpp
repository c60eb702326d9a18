#include "media/transcode/clip.h"

#include <algorithm>
#include <utility>

#include "media/base/errors.h"
#include "media/read/timecode.h"

namespace warpenc::media {
namespace {

constexpr uint64_t kMostHeldBytes = uint64_t{1} << 26;

VideoFormat format_from(int64_t start, VideoFormat format) {
  const int64_t frames = av_rescale_q(start, format.timebase, av_inv_q(format.fps));
  format.timecode = advance_timecode(format.timecode, format.fps, frames, 1);
  return format;
}

}  // namespace

Clip::Clip(const Job& job, const std::string& name, Source& source, int64_t start, PacketSink seen, Listener& listener)
    : job_(job),
      demuxer_(*source.demuxer()),
      listener_(listener),
      seen_(std::move(seen)),
      timebase_(source.format().timebase),
      start_(start),
      origin_(demuxer_.origin() + microseconds(start)),
      file_(name, job.overwrite),
      encoder_(open_encoder(job, source.format(), job.devices[0], !file_.is_stream(), listener)),
      audit_(encoder_),
      muxer_(file_, *job.container, format_from(start, output_format(job, source.format())), encoder_.info(), listener),
      report_{name} {}

int64_t Clip::needs_tracks_from() const {
  const int64_t behind = std::max<int64_t>(microseconds(written_until_) - Demuxer::kMaxInterleaveGap, 0);
  return origin_ + behind / AV_TIME_BASE * AV_TIME_BASE;  // In steps, since each one costs a pass over the queues.
}

void Clip::send(warpenc_frame frame) {
  frame.pts -= start_;
  frame.force_keyframe = 0;
  length_ = frame.pts + frame.duration;
  encoder_.send(frame);
  drain();
}

void Clip::drain() {
  while (const auto packet = encoder_.receive()) {
    if (listener_.wants_stop()) throw Stopped();
    ++report_.frames;
    report_.bytes += packet->size;
    audit_.add(*packet);
    seen_(*packet);
    if (held_ && report_.bytes > kMostHeldBytes) start_file(INT64_MAX);
    if (held_) {
      held_->push_back({*packet, {packet->data, packet->data + packet->size}});
    } else {
      write(*packet);
    }
  }
}

void Clip::start_file(int64_t length) {
  muxer_.add_tracks(demuxer_, {length, job_.audio, origin_});
  muxer_.start();
  for (auto& [packet, bytes] : *held_) {
    packet.data = bytes.data();
    write(packet);
  }
  held_.reset();
}

void Clip::write(const warpenc_packet& packet) {
  muxer_.write(packet);
  written_until_ = packet.dts;
}

ClipReport Clip::finish() {
  encoder_.flush();
  drain();
  if (held_) start_file(microseconds(length_));
  muxer_.finish(/*cut_tracks=*/true);
  if (listener_.wants_stop()) throw Stopped();  // The demuxer then ends early.
  if (!file_.is_stream()) audit_.correct(file_.descriptor());
  file_.commit();
  report_.start = static_cast<double>(start_) * av_q2d(timebase_);
  report_.end = static_cast<double>(start_ + length_) * av_q2d(timebase_);
  return report_;
}

}  // namespace warpenc::media
