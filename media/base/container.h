// The kinds of file that can be written.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "media/base/libav.h"

namespace warpenc::media {

struct Container {
  std::string_view name;  // By which a user asks for it.
  const char* title;      // For messages.
  const char* libav_name;
  std::array<std::string_view, 2> extensions;
  // The audio that players expect in it, as libav names the codecs. Empty for all that the muxer takes.
  const char* audio = "";
  AVCodecID subtitles = AV_CODEC_ID_NONE;  // What text becomes where it cannot be copied.
  bool keeps_rotation = false;
  std::string_view only_codec{};  // Of a bare stream, which holds nothing else.

  // Segments of several rungs. Libav's muxer of the same name writes them, through that of `libav_name`.
  [[nodiscard]] bool is_ladder() const { return name == "hls" || name == "dash"; }
  [[nodiscard]] bool keeps_timecode() const { return only_codec.empty() && name != "ts" && !is_ladder(); }
  [[nodiscard]] bool is_mov_family() const { return subtitles == AV_CODEC_ID_MOV_TEXT; }
};

inline constexpr const char* kMp4Audio = "aac,mp3,ac3,eac3,alac,opus,flac";
inline constexpr const char* kMovAudio =
    "aac,mp3,ac3,eac3,alac,pcm_s16le,pcm_s16be,pcm_s24le,pcm_s24be,pcm_f32le,pcm_f32be";

inline constexpr Container kMp4{"mp4", "MP4", "mp4", {".mp4", ".m4v"}, kMp4Audio, AV_CODEC_ID_MOV_TEXT, true};
inline constexpr Container kFragmentedMp4{"fmp4", "MP4", "mp4", {}, kMp4Audio, AV_CODEC_ID_MOV_TEXT, true};
inline constexpr Container kMov{"mov", "MOV", "mov", {".mov"}, kMovAudio, AV_CODEC_ID_MOV_TEXT, true};
// Many players pass over Matroska's rotation.
inline constexpr Container kMatroska{"mkv", "MKV", "matroska", {".mkv"}, "", AV_CODEC_ID_ASS};
inline constexpr Container kTransportStream{"ts", "TS", "mpegts", {".ts"}, "aac,aac_latm,mp2,mp3,ac3,eac3,dts,opus"};
inline constexpr Container kAvi{"avi", "AVI", "avi", {".avi"}, "mp3,mp2,ac3,pcm_s16le,pcm_u8"};
inline constexpr Container kAnnexB{"h264", "Annex B", "h264", {".h264", ".264"}, "", AV_CODEC_ID_NONE, false, "h264"};
inline constexpr Container kBareMpeg4{"m4v", "raw MPEG-4", "m4v", {".m4v"}, "", AV_CODEC_ID_NONE, false, "mpeg4"};
inline constexpr Container kHls{"hls", "HLS", "mp4", {".m3u8"}, "aac"};
inline constexpr Container kDash{"dash", "DASH", "mp4", {".mpd"}, "aac"};
inline constexpr std::array kContainers{&kMp4,           &kMatroska, &kAnnexB,    &kMov, &kTransportStream,
                                        &kFragmentedMp4, &kAvi,      &kBareMpeg4, &kHls, &kDash};

// Null if the name's extension says nothing.
const Container* container_of(const std::string& path);
bool has_extension_of(const Container& container, const std::string& path);

}  // namespace warpenc::media
