// Packets and samples that a caller makes, as against those of an input file, into a container.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>

#include "media/files/descriptor_io.h"
#include "media/write/muxer.h"
#include "media/write/sample_track.h"

namespace warpenc::media {

struct ClipPlan {
  const Container* container = &kMp4;
  int sample_rate = 0;    // 0 for no sound.
  bool flows = false;     // The bytes are read while they are made.
  bool is_final = false;  // Nobody will read the start of the file again.
  std::map<std::string, std::string> tags;
};

// A write that fails throws std::system_error, and what the container cannot hold std::invalid_argument.
class ClipWriter {
 public:
  // `file` is as for DescriptorIo, and `name` for messages. `first` is the first packet, which it does not write.
  // `channels` is 0 for no sound.
  ClipWriter(int file, const std::string& name, const ClipPlan& plan, const VideoFormat& format,
             const warpenc_stream_info& info, const warpenc_packet& first, int channels, Listener& listener);

  void write(warpenc_packet packet);
  // Interleaved, from -1 to 1. The first lies at time 0.
  void write(std::span<const float> samples);
  void finish();

 private:
  struct Time {
    int64_t ticks;
    AVRational timebase;
  };

  void guarded(const auto& call);
  void set_option(const char* key, int64_t value);
  void set_options();
  [[nodiscard]] Time sound_end() const;
  void correct_matroska_length();

  int file_;
  ClipPlan plan_;
  AVRational timebase_;
  int channels_;
  int64_t lead_;   // No container shows what lies before time 0, so sound and frames are moved behind it by this.
  int64_t shift_;  // Of the packets' times.
  int64_t video_end_ = 0;
  int64_t samples_ = 0;
  Muxer muxer_;
  DescriptorIo io_;
  std::deque<SampleTrack> tracks_;
};

}  // namespace warpenc::media
