#include "media/transcode/decoded_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

#include "media/convert/exact_samples.h"
#include "media/convert/orientation.h"
#include "media/read/timecode.h"

namespace warpenc::media {
namespace {

// The first timestamp that is not before a time, give or take the half millisecond that files and users round by.
int64_t ticks_until(int64_t microseconds, AVRational timebase) {
  constexpr int64_t kTickRounding = 500;
  return av_rescale_q_rnd(std::max<int64_t>(microseconds - kTickRounding, 1), kMicroseconds, timebase, AV_ROUND_UP);
}

FieldRule field_rule_for(const FrameReader& reader, const Job& job) {
  if (job.is_lossless()) return FieldRule::kWoven;
  if (reader.starts_interlaced()) return FieldRule::kTwiceTheRate;
  return job.container == &kAvi || !job.container->only_codec.empty() ? FieldRule::kFirstField
                                                                      : FieldRule::kWhereInterlaced;
}

// Generators keep their prompts in an image's text.
void take_image_text(const AVFrame& first, Demuxer& demuxer) {
  const AVCodecID codec = demuxer.video().codecpar->codec_id;
  if (codec != AV_CODEC_ID_PNG && codec != AV_CODEC_ID_APNG) return;
  check(av_dict_copy(&demuxer.context().metadata, first.metadata, AV_DICT_DONT_OVERWRITE), "cannot copy a tag");
  av_dict_set(&demuxer.context().metadata, "gamma", nullptr, 0);
}

// They go wherever the input's own go.
void set_tags(const Job& job, Demuxer& demuxer) {
  for (const auto& [key, value] : job.tags) {
    check(av_dict_set(&demuxer.context().metadata, key.c_str(), value.empty() ? nullptr : value.c_str(), 0),
          "cannot set a tag");
  }
}

void keep_side_data(AVPacketSideDataType type, std::span<const uint8_t> data, VideoFormat& format) {
  if (!data.empty()) format.side_data.push_back({type, {data.begin(), data.end()}});
}

}  // namespace

DecodedSource::DecodedSource(const Job& job, Listener& listener)
    : listener_(listener),
      reader_(job.input, job.devices[0], listener),
      is_lossless_(job.is_lossless()),
      may_scale_(!is_lossless_ || job.scale),
      field_rule_(field_rule_for(reader_, job)) {
  format_.pictures_per_frame = field_rule_ == FieldRule::kTwiceTheRate ? 2 : 1;
  format_.fps = av_mul_q(reader_.fps(), {format_.pictures_per_frame, 1});
  format_.timebase = reader_.timebase();
  format_.decoded_on_gpu = reader_.frame()->hw_frames_ctx != nullptr;
  message_rules_.has_sei = job.codec() == "h264";
  take_image_text(*reader_.frame(), reader_.demuxer());
  enter_window(job);
  format_.depth = job.chosen_depth().value_or(is_lossless_ ? exact_depth(*reader_.frame()) : 8);
  set_tags(job, reader_.demuxer());
  // AVI has no timestamps by which the video could start after the sound, and a ladder's players would wait for it.
  fills_lead_ = job.container == &kAvi || job.container->is_ladder();
  if (job.output_fps || job.container->is_ladder()) change_rate(job.output_fps.value_or(format_.fps));
  format_.timecodes_in_stream = message_rules_.has_sei && !format_.timecode.empty() &&
                                (brings_timecode(*reader_.frame()) || !job.container->keeps_timecode());
  filter_.emplace(plan_geometry(job));
  if (job.clips && job.clips->shortest_scene) scenes_.emplace();
  describe_pictures(job);
}

DecodedSource::DecodedSource(const Job& job, DecodedSource& whole, Window window, const std::string& device)
    : listener_(whole.listener_),
      whole_(&whole),
      reader_(job.input, device, listener_),
      window_(window),
      origin_(whole.origin_),
      is_lossless_(whole.is_lossless_),
      may_scale_(whole.may_scale_),
      message_rules_(whole.message_rules_),
      field_rule_(whole.field_rule_),
      filter_(std::in_place, whole.filter_->rules()),
      first_size_(whole.first_size_),
      converter_(whole.converter_),
      format_(whole.format_),
      fills_lead_(whole.fills_lead_ && window.start == whole.window_.start) {
  reader_.demuxer().keep_only({});
  if (whole.retimer_) {
    const auto cut = window.end < whole.window_.end ? std::optional(window.end) : std::nullopt;
    retimer_ = whole.retimer_->for_part(window.start == whole.window_.start, cut, std::stoll(job.setting("keyint")));
    window_.end = whole.window_.end;
  }
  // The frame that holds the first field, and the one before it.
  const int64_t lead =
      field_rule_ == FieldRule::kTwiceTheRate ? av_rescale_q(2, av_inv_q(reader_.fps()), reader_.timebase()) : 0;
  if (window.start - lead > reader_.time().pts) reader_.advance_to(window.start - lead);
  next_picture();
}

// Times count from the first frame.
void DecodedSource::enter_window(const Job& job) {
  Demuxer& demuxer = reader_.demuxer();
  const AVRational timebase = reader_.timebase();
  const int64_t first = reader_.time().pts;
  const std::string timecode = find_timecode(demuxer, *reader_.frame());
  const auto after_first = [&](int64_t time) { return first + ticks_until(time, timebase); };
  if (job.input.seek > 0) reader_.advance_to(after_first(job.input.seek));
  window_ = {reader_.time().pts, job.input.duration ? after_first(job.input.seek + *job.input.duration) : INT64_MAX};
  if (reader_.frame() == nullptr || window_.start >= window_.end) {
    throw std::runtime_error(
        fmt::format("{} has no frame in the time asked for, from {} s", demuxer.name(), job.input.seek / 1e6));
  }
  origin_ = demuxer.set_origin(window_.start, timebase, job.input.seek == 0);
  const auto frames_until = [&](int64_t pts) { return av_rescale_q(pts - first, timebase, av_inv_q(reader_.fps())); };
  int64_t frames = demuxer.estimate_frames(reader_.fps());
  if (job.input.duration) frames = std::min(frames, frames_until(window_.end));
  format_.estimated_frames = std::max<int64_t>(frames - frames_until(window_.start), 0) * format_.pictures_per_frame;
  format_.timecode = advance_timecode(timecode, reader_.fps(), frames_until(origin_), format_.pictures_per_frame);
}

void DecodedSource::change_rate(AVRational fps) {
  retimer_.emplace(Retimer::Clocks{format_.timebase, format_.fps, origin_, fps}, fills_lead_);
  if (av_cmp_q(fps, format_.fps) != 0 && !std::exchange(format_.timecode, "").empty())
    listener_.notice("left out, since the frame rate changes: the timecode");
  if (format_.estimated_frames > 0)
    format_.estimated_frames = std::max<int64_t>(av_rescale_q(format_.estimated_frames, fps, format_.fps), 1);
  format_.fps = fps;
  format_.timebase = av_inv_q(fps);
}

void DecodedSource::close_decoder() {
  picture_.reset();
  reader_.close_decoder();
}

int64_t DecodedSource::cut_before(int64_t frame) const {
  const AVRational ticks = av_div_q(av_inv_q(format_.fps), reader_.timebase());  // Of a frame.
  const int64_t time = av_rescale(frame, ticks.num, ticks.den);
  // The picture that shows at that time may have started a frame of its own earlier. The retimer does the rest.
  if (retimer_)
    return std::max(origin_ + time - av_rescale_q(1, av_inv_q(retimer_->clocks().fps), reader_.timebase()),
                    window_.start + 1);
  // Where timestamps are rounded, a cut lies between two frames.
  return window_.start + time - (ticks.den == 1 ? 0 : ticks.num / ticks.den / 2);
}

PictureRules DecodedSource::plan_geometry(const Job& job) {
  Demuxer& demuxer = reader_.demuxer();
  AVStream& stream = demuxer.video();
  PictureRules rules{demuxer.crop(), std::nullopt};
  rules.has_alpha = stream.codecpar->codec_id != AV_CODEC_ID_RAWVIDEO || !is_format(demuxer.context(), "rawvideo,avi");
  rules.keeps_values = is_lossless_;
  if (rules.crop && is_lossless_) {
    listener_.notice(fmt::format("only the {}x{} samples that the container shows are kept", rules.crop->size.width,
                                 rules.crop->size.height));
  }
  AVRational aspect = av_guess_sample_aspect_ratio(&demuxer.context(), &stream, reader_.frame());
  if (rules.crop) aspect = rules.crop->sample_aspect.value_or(aspect);

  // Turning the pixels is slow, so players are left to do it where they will. Only the container's matrix is sure to
  // hold for all frames.
  const std::span<const uint8_t> stated = side_data(stream, AV_PKT_DATA_DISPLAYMATRIX);
  const Orientation first(stated.empty() ? side_data(*reader_.frame(), AV_FRAME_DATA_DISPLAYMATRIX) : stated);
  const bool players_turn = !stated.empty() && job.container->keeps_rotation && !job.crop;
  if (!stated.empty()) rules.turn = players_turn ? "" : first.filters;
  if (players_turn) {
    keep_side_data(AV_PKT_DATA_DISPLAYMATRIX, stated, format_);
    format_.is_sideways = first.sideways;
  } else if (first.sideways) {
    aspect = av_inv_q(aspect);
  }
  format_.sample_aspect = storable_aspect(aspect);
  message_rules_.keeps_shape = !job.crop && !rules.crop && (players_turn || !first.sideways);
  return rules;
}

void DecodedSource::describe_pictures(const Job& job) {
  const AVFrame& decoded = *reader_.frame();
  keep_side_data(AV_PKT_DATA_SPHERICAL, side_data(reader_.demuxer().video(), AV_PKT_DATA_SPHERICAL), format_);
  keep_side_data(AV_PKT_DATA_STEREO3D, side_data(decoded, AV_FRAME_DATA_STEREO3D), format_);
  keep_side_data(AV_PKT_DATA_MASTERING_DISPLAY_METADATA, side_data(decoded, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA),
                 format_);
  keep_side_data(AV_PKT_DATA_CONTENT_LIGHT_LEVEL, side_data(decoded, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL), format_);
  if (lacks_matrix(decoded)) format_.untagged_size = {decoded.width, decoded.height};

  next_picture();
  const AVFrame& first = *picture_->frame;
  if (first.colorspace == AVCOL_SPC_RGB) format_.untagged_size.reset();
  first_size_ = {first.width, first.height};
  const Converter& converter = converter_.emplace(first, format_.depth);
  format_.width = converter.width();
  format_.height = converter.height();
  format_.colour = converter.colour();
  if (!job.scale && !job.crop && Size{format_.width, format_.height} != first_size_) {
    listener_.notice(fmt::format("4:2:0 video needs even sides, so {}x{} becomes {}x{} by repeating the edge",
                                 first_size_.width, first_size_.height, format_.width, format_.height));
  }
}

// The deinterlacer and the retimer look at the pictures before.
void DecodedSource::skip_to(int64_t pts) {
  constexpr int kLeadFrames = 3;
  const AVRational timebase = reader_.timebase();
  wanted_from_ = origin_ + av_rescale_q(pts, format_.timebase, timebase) -
                 av_rescale_q(kLeadFrames, av_inv_q(reader_.fps()), timebase);
}

void DecodedSource::advance() {
  reader_.advance();
  if (reader_.frame() == nullptr || reader_.time().pts >= wanted_from_) return;
  reader_.jump_towards(std::exchange(wanted_from_, INT64_MIN));
}

std::optional<Picture> DecodedSource::read_picture() {
  // Fields are filtered with their neighbours, and a window may part the two of a frame.
  const bool by_fields = field_rule_ == FieldRule::kTwiceTheRate;
  std::optional<Picture> picture;
  while ((picture = deinterlacer_.pull()) || !read_all_) {
    if (picture) {
      if (by_fields && (picture->time.pts < window_.start || picture->time.pts >= window_.end)) continue;
      if (is_lossless_)
        picture->frame = with_exact_samples(std::move(picture->frame), format_.depth, reader_.demuxer().name());
      picture->frame = filter_->apply(std::move(picture->frame));
      break;
    }
    if (std::exchange(read_any_, true)) advance();
    const AVFrame* frame = reader_.frame();
    read_all_ = frame == nullptr || reader_.time().pts >= window_.end;
    if (frame != nullptr && (by_fields || !read_all_))
      deinterlacer_.push({own(av_frame_clone(frame)), reader_.time(), messages_of(*frame, message_rules_, listener_)});
    if (read_all_) deinterlacer_.flush();
  }
  return picture;
}

void DecodedSource::next_picture() {
  const ScopedTimer timer(decode_time_.seconds);
  picture_.reset();
  if (!scenes_) picture_ = read_picture();
  while (scenes_ && !(picture_ = scenes_->pull()) && !scenes_->has_ended()) scenes_->push(read_picture());
}

void DecodedSource::send_picture(const Picture& picture, bool to_gpu, const FrameSink& sink) {
  if (!converter_->is_like_first(*picture.frame)) {
    if (!may_scale_) {
      throw std::runtime_error(
          fmt::format("cannot encode {} without loss: its size or shape changes in mid-stream, from {}x{} to {}x{}",
                      reader_.demuxer().name(), first_size_.width, first_size_.height, picture.frame->width,
                      picture.frame->height));
    }
    listener_.notice(
        fmt::format("the size or shape changes in mid-stream; all is scaled to {}x{}, with bars where it needs them",
                    first_size_.width, first_size_.height));
  }
  warpenc_frame frame{};
  {
    const ScopedTimer timer(convert_time_.seconds);
    frame = converter_->convert(*picture.frame, to_gpu);
  }
  frame.pts = picture.time.pts - (retimer_ ? 0 : origin_);
  frame.duration = picture.time.duration;
  frame.force_keyframe = picture.starts_scene;
  std::vector<warpenc_sei> messages;
  messages.reserve(picture.messages.size());
  for (const auto& [type, payload] : picture.messages) messages.push_back({type, payload.data(), payload.size()});
  frame.sei = messages.data();
  frame.sei_count = messages.size();
  const auto timecode = timecodes_ ? timecodes_->at(*picture.frame, frame.pts) : std::nullopt;
  if (timecode) frame.timecode = &*timecode;
  try {
    sink(frame);
  } catch (const Error& error) {
    if (error.status() != WARPENC_ERROR_ARGUMENT) throw;
    throw std::runtime_error(fmt::format("cannot encode {}: {}", reader_.demuxer().name(), error.what()));
  }
}

void DecodedSource::show_as_timed(const std::function<bool(const Picture&)>& show) {
  const auto start_of = [&](int64_t index) {
    return origin_ + av_rescale_q(index, av_inv_q(format_.fps), format_.timebase);
  };
  const int64_t lead = fills_lead_ ? av_rescale_q(window_.start - origin_, format_.timebase, av_inv_q(format_.fps)) : 0;
  for (int64_t index = 0; picture_ && index < lead; ++index) {
    if (!show({own(av_frame_clone(picture_->frame.get())), {start_of(index), start_of(1) - origin_}, {}})) return;
  }
  while (picture_ && show(*picture_)) next_picture();
}

void DecodedSource::show_retimed(const std::function<bool(const Picture&)>& show) {
  for (;; next_picture()) {
    const bool is_end = !picture_;
    retimer_->push(std::exchange(picture_, std::nullopt));
    while (const auto picture = retimer_->pull()) {
      if (!show(*picture)) return;
    }
    if (is_end || retimer_->is_done()) return;
  }
}

void DecodedSource::feed_frames(bool to_gpu, const GoesOn& goes_on, const FrameSink& sink) {
  if (format_.timecodes_in_stream) timecodes_.emplace(format_);
  int64_t sent = 0;
  const auto show = [&](const Picture& picture) {
    send_picture(picture, to_gpu, sink);
    return goes_on(++sent);
  };
  retimer_ ? show_retimed(show) : show_as_timed(show);
  whole_->damaged_frames_ += reader_.damaged_frames();
}

void DecodedSource::feed(Encoder& encoder, const GoesOn& goes_on, const std::function<void()>& after_frame) {
  feed_frames(encoder.info().on_gpu != 0, goes_on, [&](const warpenc_frame& frame) {
    encoder.send(frame);
    after_frame();
  });
}

}  // namespace warpenc::media
