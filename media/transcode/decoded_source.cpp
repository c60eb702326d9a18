#include "media/transcode/decoded_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace warpenc::media {
namespace {

// The first timestamp that is not before a time, give or take the half millisecond that files and users round by.
int64_t ticks_until(int64_t microseconds, AVRational timebase) {
  constexpr int64_t kRounding = 500;
  return av_rescale_q_rnd(std::max<int64_t>(microseconds - kRounding, 1), kMicroseconds, timebase, AV_ROUND_UP);
}

int64_t estimate_frames(const Demuxer& demuxer, AVRational fps) {
  if (demuxer.video().nb_frames > 0) return demuxer.video().nb_frames;
  const int64_t duration = demuxer.context().duration;
  return duration > 0 ? av_rescale_q(duration, kMicroseconds, av_inv_q(fps)) : 0;
}

std::span<const uint8_t> display_matrix(const AVStream& stream, const AVFrame& frame) {
  const std::span<const uint8_t> stated = side_data(stream, AV_PKT_DATA_DISPLAYMATRIX);
  const AVFrameSideData* in_band = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  return stated.empty() && in_band != nullptr ? std::span(in_band->data, in_band->size) : stated;
}

void keep_side_data(AVPacketSideDataType type, std::span<const uint8_t> data, VideoFormat& format) {
  if (!data.empty()) format.side_data.push_back({type, {data.begin(), data.end()}});
}

}  // namespace

DecodedSource::DecodedSource(const Job& job, Listener& listener)
    : listener_(listener), reader_(job.input, job.devices[0], listener) {
  enter_window(job);
  describe(job);
}

DecodedSource::DecodedSource(const Job& job, DecodedSource& whole, Window window, const std::string& device)
    : listener_(whole.listener_),
      whole_(&whole),
      reader_(job.input, device, listener_),
      window_(window),
      origin_(whole.origin_),
      filter_(std::in_place, whole.turn_, listener_),
      first_size_(whole.first_size_),
      converter_(whole.converter_),
      format_(whole.format_) {
  Demuxer& demuxer = reader_.demuxer();
  for (AVStream* stream : demuxer.streams()) {
    if (stream != &demuxer.video()) demuxer.drop_track(*stream);
  }
  if (window.start > reader_.time().pts) reader_.advance_to(window.start);
  next_picture();
}

// Times count from the first frame.
void DecodedSource::enter_window(const Job& job) {
  Demuxer& demuxer = reader_.demuxer();
  const AVRational timebase = reader_.timebase();
  const int64_t first = reader_.time().pts;
  const auto after_first = [&](int64_t time) { return first + ticks_until(time, timebase); };
  if (job.input.seek > 0) reader_.advance_to(after_first(job.input.seek));
  window_ = {reader_.time().pts, job.input.duration ? after_first(job.input.seek + *job.input.duration) : INT64_MAX};
  if (reader_.frame() == nullptr || window_.start >= window_.end) {
    throw std::runtime_error(
        fmt::format("{} has no frame in the time asked for, from {} s", demuxer.name(), job.input.seek / 1e6));
  }
  origin_ = demuxer.set_origin(window_.start, timebase, job.input.seek == 0);
  const auto frames_until = [&](int64_t pts) { return av_rescale_q(pts - first, timebase, av_inv_q(reader_.fps())); };
  int64_t frames = estimate_frames(demuxer, reader_.fps());
  if (job.input.duration) frames = std::min(frames, frames_until(window_.end));
  format_.estimated_frames = std::max<int64_t>(frames - frames_until(window_.start), 0);
}

void DecodedSource::describe(const Job& job) {
  Demuxer& demuxer = reader_.demuxer();
  AVStream& stream = demuxer.video();
  format_.fps = reader_.fps();
  format_.timebase = reader_.timebase();
  format_.decoded_on_gpu = reader_.frame()->hw_frames_ctx != nullptr;
  AVRational aspect = av_guess_sample_aspect_ratio(&demuxer.context(), &stream, reader_.frame());

  // Turning the pixels is slow, so players are left to do it where they will.
  const std::span<const uint8_t> matrix = display_matrix(stream, *reader_.frame());
  const Orientation orientation(matrix);
  if (job.container->keeps_rotation && !job.crop) {
    keep_side_data(AV_PKT_DATA_DISPLAYMATRIX, matrix, format_);
    format_.is_sideways = orientation.sideways;
  } else {
    turn_ = orientation.filters;
    if (orientation.sideways) aspect = av_inv_q(aspect);
  }
  format_.sample_aspect = storable_aspect(aspect);

  filter_.emplace(turn_, listener_);
  next_picture();
  first_size_ = {picture_->width, picture_->height};
  const Converter& converter = converter_.emplace(*picture_);
  format_.width = converter.width();
  format_.height = converter.height();
  format_.colour = converter.colour();
  for (const auto type : {AV_PKT_DATA_SPHERICAL, AV_PKT_DATA_STEREO3D})
    keep_side_data(type, side_data(stream, type), format_);
  if (!job.scale && !job.crop && (format_.width != first_size_.width || format_.height != first_size_.height)) {
    listener_.notice(fmt::format("4:2:0 video needs even sides, so {}x{} becomes {}x{} by repeating the edge",
                                 first_size_.width, first_size_.height, format_.width, format_.height));
  }
}

void DecodedSource::next_picture() {
  const ScopedTimer timer(decode_time_.seconds);
  if (picture_) times_.pop_front();
  for (picture_ = filter_->pull(); !picture_ && !read_all_; picture_ = filter_->pull()) {
    if (std::exchange(read_any_, true)) reader_.advance();
    read_all_ = reader_.frame() == nullptr || reader_.time().pts >= window_.end;
    if (!read_all_) times_.push_back(reader_.time());
    filter_->push(read_all_ ? nullptr : reader_.frame());
  }
}

void DecodedSource::feed(Encoder& encoder, const std::function<bool(int64_t)>& goes_on,
                         const std::function<void()>& after_frame) {
  const bool to_gpu = encoder.info().on_gpu != 0;
  for (int64_t sent = 0; picture_;) {
    if (picture_->width != first_size_.width || picture_->height != first_size_.height) {
      listener_.notice(
          fmt::format("the size changes in mid-stream; all is scaled to {}x{}", first_size_.width, first_size_.height));
    }
    warpenc_frame frame{};
    {
      const ScopedTimer timer(convert_time_.seconds);
      frame = converter_->convert(*picture_, to_gpu);
    }
    frame.pts = times_.front().pts - origin_;
    frame.duration = times_.front().duration;
    encoder.send(frame);
    after_frame();
    if (!goes_on(++sent)) break;
    next_picture();
  }
  whole_->damaged_frames_ += reader_.damaged_frames();
}

}  // namespace warpenc::media
