#include "media/read/timecode.h"

#include <algorithm>
#include <array>

extern "C" {
#include <libavutil/timecode.h>
}

namespace warpenc::media {

std::string find_timecode(const Demuxer& demuxer, const AVFrame& first_frame) {
  std::vector<const AVDictionary*> places{demuxer.video().metadata, demuxer.context().metadata};
  for (const AVStream* stream : streams_of(demuxer.context())) {
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_DATA) places.push_back(stream->metadata);
  }
  for (const AVDictionary* tags : places) {
    if (std::string found = tag(tags, "timecode"); !found.empty()) return found;
  }
  // Every MPEG-2 stream has one, which counts from zero if nobody has set it.
  const std::string in_band = tag(first_frame.metadata, "timecode");
  return brings_timecode(first_frame) || in_band.find_first_of("123456789") != std::string::npos ? in_band : "";
}

std::string advance_timecode(const std::string& timecode, AVRational fps, int64_t frames, int pictures_per_frame) {
  constexpr int64_t kMostFrames = 1 << 28;
  if (timecode.empty() || (frames == 0 && pictures_per_frame == 1)) return timecode;
  AVTimecode start{};
  AVTimecode moved{};
  if (av_timecode_init_from_string(&start, fps, timecode.c_str(), nullptr) < 0) return timecode;
  const auto number = static_cast<int>(std::clamp<int64_t>(start.start + frames, 0, kMostFrames)) * pictures_per_frame;
  const auto flags = static_cast<int>(start.flags | AV_TIMECODE_FLAG_24HOURSMAX);
  if (av_timecode_init(&moved, av_mul_q(fps, {pictures_per_frame, 1}), flags, number, nullptr) < 0) return timecode;
  std::array<char, AV_TIMECODE_STR_SIZE> text{};
  return av_timecode_make_string(&moved, text.data(), 0);
}

}  // namespace warpenc::media
