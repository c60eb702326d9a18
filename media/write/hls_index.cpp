#include "media/write/hls_index.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <regex>
#include <set>
#include <sstream>

namespace warpenc::media {
namespace {

struct Segment {
  double seconds = 0;
  double bits = 0;
};

struct Bitrates {
  double peak = 0;
  double mean = 0;
};

std::vector<Segment> segments_of(const std::string& playlist, const LadderFiles& files) {
  constexpr std::string_view kLength = "#EXTINF:";
  std::vector<Segment> segments;
  std::istringstream lines(playlist);
  double seconds = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kLength)) std::from_chars(line.data() + kLength.size(), line.data() + line.size(), seconds);
    if (!line.empty() && line[0] != '#') segments.push_back({seconds, 8.0 * files.size_of(line)});
  }
  return segments;
}

// Section 4.1: the peak is over the runs of segments that last from half the target to one and a half times it.
Bitrates bitrates_of(const std::vector<Segment>& segments, double target) {
  constexpr double kShortest = 1e-3;
  Segment whole;
  double peak = 0;
  for (auto first = segments.begin(); first != segments.end(); ++first) {
    whole = {whole.seconds + first->seconds, whole.bits + first->bits};
    Segment run;
    for (auto next = first; next != segments.end() && run.seconds + next->seconds <= 1.5 * target; ++next) {
      run = {run.seconds + next->seconds, run.bits + next->bits};
      if (run.seconds >= 0.5 * target) peak = std::max(peak, run.bits / run.seconds);
    }
  }
  const double mean = whole.bits / std::max(whole.seconds, kShortest);
  return {std::max(peak, mean), mean};
}

// RFC 6381. An object type is one more than libav's profile.
std::string sound_codec_of(const LadderTrack& track) {
  const int profile = track.stream->codecpar->profile;
  return fmt::format("mp4a.40.{}", profile < 0 ? 2 : profile + 1);
}

// A quoted string has no escapes, and can hold no quote and no control character.
std::string quotable(std::string text) {
  std::ranges::replace(text, '"', '\'');
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, ' ');
  return text;
}

std::string sound_entry(const LadderTrack& track, bool is_default, std::set<std::string>& names,
                        const std::string& uri) {
  const std::string language = tag(track.stream->metadata, "language");
  std::string name = quotable(tag(track.stream->metadata, "title"));
  if (name.empty()) name = language.empty() ? track.name : language;
  while (!names.insert(name).second) name += fmt::format(" ({})", track.name);
  return fmt::format(
      R"(#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="audio",NAME="{}",{}DEFAULT={},AUTOSELECT=YES,CHANNELS="{}",URI="{}")"
      "\n",
      name, language.empty() ? "" : fmt::format(R"(LANGUAGE="{}",)", language), is_default ? "YES" : "NO",
      track.stream->codecpar->ch_layout.nb_channels, uri);
}

const char* video_range_of(const AVCodecParameters& codec) {
  return codec.color_trc == AVCOL_TRC_SMPTE2084 ? "PQ" : codec.color_trc == AVCOL_TRC_ARIB_STD_B67 ? "HLG" : "SDR";
}

// Libav rounds the target of a very short clip to 0.
Bitrates write_playlist(const LadderTrack& track, const LadderFiles& files, const OutputFolder& folder) {
  const std::string name = track.name + ".m3u8";
  const std::vector<Segment> segments = segments_of(files.text_of(name), files);
  const double target = std::max(std::round(std::ranges::max(segments, {}, &Segment::seconds).seconds), 1.0);
  folder.write(name, std::regex_replace(files.text_of(name), std::regex("TARGETDURATION:.*"),
                                        fmt::format("TARGETDURATION:{:.0f}", target)));
  return bitrates_of(segments, target);
}

}  // namespace

std::string finish_hls(const std::vector<LadderTrack>& tracks, const LadderFiles& files, const OutputFolder& folder) {
  const auto uri_of = [&](const LadderTrack& track) {
    return fmt::format("{}/{}.m3u8", std::filesystem::path(folder.name()).filename().string(), track.name);
  };
  const auto is_sound = [](const LadderTrack& track) { return !track.is_video() && track.packets > 0; };
  auto usual = std::ranges::find_if(tracks, [&](const LadderTrack& track) {
    return is_sound(track) && (track.stream->disposition & AV_DISPOSITION_DEFAULT) != 0;
  });
  if (usual == tracks.end()) usual = std::ranges::find_if(tracks, is_sound);

  std::string text = "#EXTM3U\n#EXT-X-VERSION:7\n#EXT-X-INDEPENDENT-SEGMENTS\n";
  Bitrates sound;
  std::set<std::string> names;
  std::set<std::string> codecs;
  for (const LadderTrack& track : tracks) {
    if (!is_sound(track)) continue;
    const Bitrates own = write_playlist(track, files, folder);
    sound = {std::max(sound.peak, own.peak), std::max(sound.mean, own.mean)};
    codecs.insert(fmt::format(",{}", sound_codec_of(track)));
    text += sound_entry(track, &track == &*usual, names, uri_of(track));
  }
  for (const LadderTrack& track : tracks) {
    if (!track.is_video()) continue;
    const Bitrates own = write_playlist(track, files, folder);
    const AVCodecParameters& codec = *track.stream->codecpar;
    text += fmt::format(
        "#EXT-X-STREAM-INF:BANDWIDTH={:.0f},AVERAGE-BANDWIDTH={:.0f},CODECS=\"{}{}\",RESOLUTION={}x{},FRAME-RATE={:.3f}"
        ","
        "VIDEO-RANGE={}{}\n{}\n",
        std::ceil(own.peak + sound.peak), std::ceil(own.mean + sound.mean), track.codec, fmt::join(codecs, ""),
        codec.width, codec.height, av_q2d(track.stream->avg_frame_rate), video_range_of(codec),
        codecs.empty() ? "" : ",AUDIO=\"audio\"", uri_of(track));
  }
  return text;
}

}  // namespace warpenc::media
