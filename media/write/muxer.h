// Writes the encoded video, and the input's other tracks beside it, through libavformat.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "media/base/video_format.h"
#include "media/files/output_file.h"
#include "media/write/index_room.h"
#include "media/write/other_tracks.h"
#include "warpenc/warpenc.h"

namespace warpenc::media {

class Muxer {
 public:
  Muxer(const OutputFile& file, const Container& container, const VideoFormat& format, const warpenc_stream_info& info,
        Listener& listener);
  // Into a file that the caller gives the context before start(), and takes back. `name` is for messages.
  Muxer(const std::string& name, const Container& container, const VideoFormat& format, const warpenc_stream_info& info,
        Listener& listener);

  // To add streams, tags and options to before start().
  [[nodiscard]] AVFormatContext& context() { return *context_; }

  // Before start().
  void add_tracks(Demuxer& demuxer, const Input& input, bool with_audio);
  void add_tracks(Demuxer& demuxer, const OtherTracks::Wishes& wishes);
  // After the tracks. With these estimates, a large MP4 need not be moved at the end to make room for its index.
  void expect(int64_t frames, double bytes);

  // One notice names all that is left out.
  void start();
  void write(const warpenc_packet& packet);
  // Of a stream that the caller added.
  void write_packet(AVPacket& packet, AVRational timebase, const AVStream& stream);

  // With `cut_tracks` they end with the video. Else all of them is kept.
  void finish(bool cut_tracks);

 private:
  const Container& container_;
  Listener& listener_;
  std::string url_;  // Empty where the file is the caller's.
  bool fragmented_;
  std::string action_;  // For messages.
  AVRational timebase_;
  AvPtr<AVFormatContext> context_;
  AvPtr<AVPacket> packet_ = own(av_packet_alloc());
  AVStream* video_;
  std::vector<std::string> left_out_;
  std::optional<OtherTracks> others_;
  std::map<int, int64_t> earliest_dts_;  // By the index of the output's stream.
  std::optional<IndexRoom> room_;
  int64_t video_end_ = 0;
};

}  // namespace warpenc::media
