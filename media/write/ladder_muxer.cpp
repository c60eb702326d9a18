#include "media/write/ladder_muxer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <regex>

#include "media/write/dash_index.h"
#include "media/write/hls_index.h"
#include "media/write/video_stream.h"

namespace warpenc::media {
namespace {

constexpr const char* kManifest = "index.mpd";
// Each segment states the time at which its first sample shows. Else libav would start each stream at 0, and with a
// `sidx` move the first sample of each segment.
constexpr const char* kSegmentOptions = "movflags=+frag_discont+skip_sidx:use_editlist=1";
// Room for the sound that a decoder needs before the first sample.
constexpr int64_t kLeastStart = AV_TIME_BASE / 10;

// Both muxers write these into the index as they are.
void keep_plain_tags(AVStream& stream) {
  const std::string language = tag(stream.metadata, "language");
  if (language == "und" || !std::regex_match(language, std::regex("[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8}){0,4}")))
    av_dict_set(&stream.metadata, "language", nullptr, 0);
  av_dict_set(&stream.metadata, "role", nullptr, 0);
}

// As RFC 6381 names it, from an initialisation segment.
std::string video_codec_in(int file, int64_t size) {
  constexpr std::string_view kBeforeProfile = "avcC\1";
  std::string bytes(size, '\0');
  if (pread(file, bytes.data(), bytes.size(), 0) != size) throw std::runtime_error("cannot read a segment back");
  const std::string fields = bytes.substr(bytes.find(kBeforeProfile) + kBeforeProfile.size(), 3);
  return fmt::format("avc1.{:02x}", fmt::join(std::vector<uint8_t>(fields.begin(), fields.end()), ""));
}

}  // namespace

LadderMuxer::LadderMuxer(OutputFile& index, const Container& container, const std::vector<RungStream>& rungs,
                         int64_t segment_frames, Demuxer& demuxer, OtherTracks::Wishes wishes, Listener& listener)
    : index_(index),
      container_(container),
      listener_(listener),
      action_(fmt::format("cannot write '{}'", index.name())),
      timebase_(rungs[0].format.timebase),
      segment_length_(av_rescale_q_rnd(segment_frames, timebase_, kMicroseconds, AV_ROUND_DOWN)),
      files_(index.folder()),
      waiting_(rungs.size()) {
  const std::string url = std::string(LadderFiles::kRoot) + (&container == &kHls ? "%v.m3u8" : kManifest);
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, std::string(container.name).c_str(), url.c_str()),
        fmt::format("this build of libavformat cannot write {}", container.title));
  context_ = own(context);
  context->flags |= AVFMT_FLAG_BITEXACT;
  files_.serve(*context);
  for (const RungStream& rung : rungs) add_rung(rung);
  add_sound(demuxer, wishes, unplaced_video_data(container, rungs[0].format, rungs[0].info));
  for (AVStream* stream : streams_of(*context)) keep_plain_tags(*stream);
  &container == &kHls ? set_hls_options() : set_dash_options();
  check_call(avformat_write_header(context, nullptr));
  others_->start();
}

void LadderMuxer::add_rung(const RungStream& rung) {
  const warpenc_stream_info& info = rung.info;
  AVStream& stream = add_video_stream(*context_, container_, rung.format, info);
  av_dict_set(&stream.metadata, "timecode", nullptr, 0);  // It would become a second track.
  stream.codecpar->bit_rate = info.max_bitrate;
  // DASH's muxer wants the rungs' shapes equal to the last digit, which H.264's terms may be too short for.
  if (&container_ == &kDash && !tracks_.empty()) {
    const AVStream& top = *tracks_[0].stream;
    const AVRational pixel = top.sample_aspect_ratio.num > 0 ? top.sample_aspect_ratio : AVRational{1, 1};
    stream.sample_aspect_ratio =
        av_mul_q(pixel, av_div_q({top.codecpar->width, top.codecpar->height}, {rung.format.width, rung.format.height}));
  }
  tracks_.push_back({&stream, rung.name});
  audits_.push_back(rung.audit);
  const int64_t lead = av_rescale_q_rnd(info.reorder_depth, timebase_, kMicroseconds, AV_ROUND_UP);
  start_ = std::max({start_, kLeastStart, lead});
  buffer_length_ = std::max(buffer_length_, av_rescale(info.buffer_size, AV_TIME_BASE, info.max_bitrate));
}

void LadderMuxer::add_sound(Demuxer& demuxer, OtherTracks::Wishes wishes, std::vector<std::string> left_out) {
  others_.emplace(demuxer, *context_, container_, wishes,
                  [this](AVPacket& packet, AVRational timebase, const AVStream& stream) {
                    write_packet(packet, timebase, stream);
                  });
  for (int number = 1; AVStream * stream : streams_of(*context_).subspan(waiting_.size()))
    tracks_.push_back({stream, fmt::format("audio{}", number++)});
  left_out.insert(left_out.begin(), others_->left_out().begin(), others_->left_out().end());
  if (!left_out.empty())
    listener_.notice(fmt::format("left out of the {} ladder: {}", container_.title, fmt::join(left_out, ", ")));
}

void LadderMuxer::set_hls_options() {
  std::vector<std::string> variants;
  for (const LadderTrack& track : tracks_) {
    const size_t number = variants.size() - (track.is_video() ? 0 : waiting_.size());
    variants.push_back(fmt::format("{}:{},name:{}", track.is_video() ? 'v' : 'a', number, track.name));
  }
  set_option("var_stream_map", fmt::format("{}", fmt::join(variants, " ")));
  set_option("hls_time", fmt::format("{}us", segment_length_));
  set_option("hls_playlist_type", "vod");
  set_option("hls_flags", "independent_segments");
  set_option("hls_segment_type", "fmp4");
  set_option("hls_segment_options", kSegmentOptions);
  set_option("start_number", "1");
  set_option("hls_segment_filename", fmt::format("{}%v_%05d.m4s", LadderFiles::kRoot));
  // With one variant, the muxer does not fill in this pattern.
  set_option("hls_fmp4_init_filename", (tracks_.size() > 1 ? "%v" : tracks_[0].name) + "_init.mp4");
}

void LadderMuxer::set_dash_options() {
  for (LadderTrack& track : tracks_) track.name = fmt::format("stream{}", track.stream->index);
  std::string sets = "id=0,streams=v";
  for (size_t number = waiting_.size(); number < tracks_.size(); ++number)
    sets += fmt::format(" id={},streams={}", number - waiting_.size() + 1, number);
  set_option("adaptation_sets", sets);
  set_option("seg_duration", fmt::format("{}us", segment_length_));
  set_option("dash_segment_type", "mp4");
  set_option("format_options", kSegmentOptions);
  set_option("init_seg_name", "stream$RepresentationID$_init.mp4");
  set_option("media_seg_name", "stream$RepresentationID$_$Number%05d$.m4s");
}

void LadderMuxer::set_option(const char* key, const std::string& value) {
  check(av_opt_set(context_->priv_data, key, value.c_str(), 0), action_);
}

// The rungs go out in step, so that where the sound is cut does not depend on which encoder was quicker.
void LadderMuxer::write(size_t rung, const warpenc_packet& packet) {
  audits_[rung]->add(packet);
  copy_packet(packet, *waiting_[rung].emplace_back(own(av_packet_alloc())));
  while (std::ranges::none_of(waiting_, [](const auto& packets) { return packets.empty(); })) {
    const AVPacket& top = *waiting_[0].front();
    others_->write_until(
        av_rescale_q((top.flags & AV_PKT_FLAG_KEY) != 0 ? top.pts : top.dts, timebase_, kMicroseconds));
    for (size_t each = 0; each < waiting_.size(); ++each) {
      write_packet(*waiting_[each].front(), timebase_, *tracks_[each].stream);
      waiting_[each].pop_front();
    }
  }
}

void LadderMuxer::write_packet(AVPacket& packet, AVRational timebase, const AVStream& stream) {
  LadderTrack& track = tracks_[stream.index];
  const int64_t end = av_rescale_q(packet.pts + packet.duration, timebase, kMicroseconds);
  av_packet_rescale_ts(&packet, timebase, stream.time_base);
  const int64_t start = av_rescale_q(start_, kMicroseconds, stream.time_base);
  // Sound from long before the first frame is dropped, but the first packet may bring the codec's headers.
  if (packet.dts + start < 0) {
    first_dropped_.try_emplace(stream.index, own(av_packet_clone(&packet)));
    return;
  }
  if (const auto dropped = first_dropped_.extract(stream.index)) {
    std::swap(packet.side_data, dropped.mapped()->side_data);
    std::swap(packet.side_data_elems, dropped.mapped()->side_data_elems);
  }
  // A coarser time base can round two timestamps to one.
  int64_t& earliest = earliest_dts_[stream.index];
  packet.dts = std::max(packet.dts + start, earliest);
  packet.pts = std::max(packet.pts + start, packet.dts);
  earliest = packet.dts + 1;
  packet.stream_index = stream.index;
  ++track.packets;
  track.end = std::max(track.end, end);
  check_call(av_write_frame(context_.get(), &packet));
}

// The index must name the level that the stream has after that.
void LadderMuxer::correct_headers(size_t rung) {
  LadderTrack& track = tracks_[rung];
  for (const std::string& name : files_.files_of(track.name)) {
    index_.folder().edit(name, [&](int file) {
      audits_[rung]->correct(file);
      if (name.ends_with("_init.mp4")) track.codec = video_codec_in(file, files_.size_of(name));
    });
  }
}

void LadderMuxer::check_call(int result) {
  files_.check();
  check(result, action_);
}

void LadderMuxer::finish(bool cut_tracks) {
  others_->finish(cut_tracks ? tracks_[0].end : INT64_MAX, listener_);
  for (const LadderTrack& track : tracks_) {
    if (track.packets == 0) files_.leave_out(track.name);
  }
  check_call(av_write_trailer(context_.get()));
  for (size_t rung = 0; rung < audits_.size(); ++rung) correct_headers(rung);
  const OutputFolder& folder = index_.folder();
  const std::string text = &container_ == &kHls ? finish_hls(tracks_, files_, folder)
                                                : finish_dash(files_.text_of(kManifest), tracks_,
                                                              std::filesystem::path(folder.name()).filename(),
                                                              {start_, std::max(buffer_length_, segment_length_)});
  index_.write(text.data(), text.size());
  index_.close();
}

}  // namespace warpenc::media
