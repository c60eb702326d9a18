#include "media/write/clip_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <system_error>

#include "media/write/tags.h"

namespace warpenc::media {
namespace {

constexpr const char* kCannotPrepare = "cannot prepare the file";

// An MP4's length is by default rounded up to milliseconds, and that adds up where clips are joined.
int64_t exact_timescale(AVRational timebase, int sample_rate) {
  constexpr int64_t kLeast = 10'000;  // libav doubles the ticks in a second of the video until there are so many.
  constexpr int64_t kMost = 590'000;  // With more, an hour would need the 64-bit boxes that old players lack.
  int64_t of_video = timebase.den;
  while (of_video < kLeast) of_video *= 2;
  const int64_t of_both = std::lcm(of_video, sample_rate);
  return of_both <= kMost ? of_both : of_video;
}

}  // namespace

void ClipWriter::guarded(const auto& call) {
  try {
    call();
  } catch (const std::runtime_error& error) {
    if (io_.error() == 0) throw std::invalid_argument(error.what());
  }
  if (io_.error() != 0) throw std::system_error(io_.error(), std::generic_category());
}

ClipWriter::ClipWriter(int file, const std::string& name, const ClipPlan& plan, const VideoFormat& format,
                       const warpenc_stream_info& info, const warpenc_packet& first, int channels, Listener& listener)
    : file_(file),
      plan_(plan),
      timebase_(format.timebase),
      channels_(channels),
      lead_(std::max<int64_t>(0, -first.pts)),
      // AVI has only a count of frames, in which the first one is decoded when it is shown.
      shift_(lead_ + (plan.container == &kAvi ? first.pts - first.dts : 0)),
      muxer_(name, *plan.container, format, info, listener),
      io_(file, muxer_.context()) {
  AVFormatContext& context = muxer_.context();
  if (channels > 0) {
    for (const SoundPart& part : plan_sound({AV_CHANNEL_ORDER_UNSPEC, channels, {}, nullptr}, INT_MAX))
      tracks_.emplace_back(muxer_, *plan.container, part, plan.sample_rate);
  }
  for (const auto& [key, value] : plan.tags)
    check(av_dict_set(&context.metadata, key.c_str(), value.c_str(), 0), kCannotPrepare);
  if (const auto keys = unplaced_file_tags(*plan.container, context); !keys.empty())
    listener.notice(fmt::format("left out of the {} file: {}", plan.container->title, fmt::join(keys, ", ")));
  set_options();
  guarded([&] { muxer_.start(); });
  if (channels == 0) return;
  constexpr int64_t kPiece = 1 << 15;
  for (int64_t left = av_rescale_q(lead_, timebase_, {1, plan.sample_rate}); left > 0; left -= kPiece)
    write(std::vector<float>(std::min(left, kPiece) * channels));
}

void ClipWriter::set_option(const char* key, int64_t value) {
  check(av_opt_set_int(&muxer_.context(), key, value, AV_OPT_SEARCH_CHILDREN), kCannotPrepare);
}

void ClipWriter::set_options() {
  constexpr int kClusterMilliseconds = 100;  // Matroska leaves in clusters, which by default last for seconds.
  set_option("max_interleave_delta", 0);     // Each track waits for the other, however far ahead it is given.
  set_option("flush_packets", plan_.flows);
  if (plan_.container->is_mov_family())
    set_option("movie_timescale", exact_timescale(timebase_, tracks_.empty() ? 1 : tracks_[0].sample_rate()));
  if (plan_.container == &kFragmentedMp4)
    check(av_opt_set(muxer_.context().priv_data, "movflags", "+skip_trailer", 0), kCannotPrepare);
  if (plan_.container == &kMatroska && plan_.flows) {
    set_option("cluster_time_limit", kClusterMilliseconds);
    set_option("live", plan_.is_final);
  }
}

void ClipWriter::write(warpenc_packet packet) {
  video_end_ = std::max(video_end_, packet.pts + lead_ + packet.duration);
  packet.pts += shift_;
  packet.dts += shift_;
  guarded([&] { muxer_.write(packet); });
}

void ClipWriter::write(std::span<const float> samples) {
  const auto frame = own(av_frame_alloc());
  frame->format = AV_SAMPLE_FMT_FLT;
  frame->ch_layout = {AV_CHANNEL_ORDER_UNSPEC, channels_, {}, nullptr};
  frame->sample_rate = plan_.sample_rate;
  frame->nb_samples = static_cast<int>(samples.size() / channels_);
  frame->pts = samples_;
  check(av_frame_get_buffer(frame.get(), 0), "cannot encode the sound");
  std::memcpy(frame->data[0], samples.data(), samples.size_bytes());
  samples_ += frame->nb_samples;
  guarded([&] {
    for (SampleTrack& track : tracks_) track.write(*frame);
  });
}

// Sound that outlasts the video by a millisecond or less was meant to end with it, and was rounded up to whole samples.
ClipWriter::Time ClipWriter::sound_end() const {
  constexpr double kRoundingSeconds = 0.001;
  const Time sound{samples_, {1, std::max(plan_.sample_rate, 1)}};
  const double excess = static_cast<double>(samples_) / sound.timebase.den - video_end_ * av_q2d(timebase_);
  return excess > 0 && excess <= kRoundingSeconds ? Time{video_end_, timebase_} : sound;
}

void ClipWriter::finish() {
  guarded([&] {
    const Time end = sound_end();
    for (SampleTrack& track : tracks_) track.finish(end.ticks, end.timebase);
    muxer_.finish(/*cut_tracks=*/false);
  });
  if (plan_.container == &kMatroska && !plan_.is_final) correct_matroska_length();
}

// libav rounds it to milliseconds and counts AAC's delay, and that adds up where clips are joined.
void ClipWriter::correct_matroska_length() {
  constexpr std::string_view kDuration = "\x44\x89\x88";  // Its ID, and its size for a double.
  const auto milliseconds = [](Time time) { return 1000.0 * time.ticks * time.timebase.num / time.timebase.den; };
  const double length = std::max(milliseconds({video_end_, timebase_}), milliseconds(sound_end()));
  const uint64_t bytes = htobe64(std::bit_cast<uint64_t>(length));
  // It ends the segment's information, in which only the title is long. UTF-8 has no such bytes.
  std::string head(1024 + tag(muxer_.context().metadata, "title").size(), '\0');
  if (pread(file_, head.data(), head.size(), 0) < 0) throw std::system_error(errno, std::generic_category());
  const size_t place = head.find(kDuration);
  if (place != std::string::npos && pwrite(file_, &bytes, sizeof bytes, place + kDuration.size()) < 0)
    throw std::system_error(errno, std::generic_category());
}

}  // namespace warpenc::media
