// One of the clips that an input is cut into: its encoder and its file.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "media/transcode/encoding.h"
#include "media/write/muxer.h"

namespace warpenc::media {

class Clip {
 public:
  // `start` is the timestamp of its first frame. `seen` is shown each packet, with times that count from there.
  Clip(const Job& job, const std::string& name, Source& source, int64_t start, PacketSink seen, Listener& listener);

  [[nodiscard]] const Encoder& encoder() const { return encoder_; }
  // From when it may still want the demuxer's other tracks, in microseconds.
  [[nodiscard]] int64_t needs_tracks_from() const;

  void send(warpenc_frame frame);
  // Gives the file its name. Its times count from the source's origin.
  ClipReport finish();

 private:
  struct HeldPacket {
    warpenc_packet packet;
    std::vector<uint8_t> bytes;
  };

  void drain();
  void start_file(int64_t length);
  void write(const warpenc_packet& packet);
  [[nodiscard]] int64_t microseconds(int64_t ticks) const { return av_rescale_q(ticks, timebase_, kMicroseconds); }

  const Job& job_;
  Demuxer& demuxer_;
  Listener& listener_;
  PacketSink seen_;
  AVRational timebase_;
  int64_t start_;
  int64_t origin_;  // The same in the demuxer's microseconds.
  int64_t length_ = 0;
  int64_t written_until_ = 0;
  OutputFile file_;
  Encoder encoder_;
  Audit audit_;
  Muxer muxer_;
  ClipReport report_;
  // Chapters and subtitles are trimmed to the clip's length, which a scene shows only at its end. So the file starts
  // then, or when too many bytes are waiting.
  std::optional<std::deque<HeldPacket>> held_{std::in_place};
};

}  // namespace warpenc::media
