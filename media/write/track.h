// One of the input's other tracks on its way into the output.
#pragma once

#include <functional>

#include "media/read/track_packet.h"

namespace warpenc::media {

class Track {
 public:
  // Takes a packet with the time base of its timestamps.
  using Sink = std::function<void(AVPacket&, AVRational)>;

  explicit Track(AVStream& output) : output_(output) {}
  virtual ~Track() = default;

  [[nodiscard]] const AVStream& output() const { return output_; }
  [[nodiscard]] int64_t damaged_packets() const { return damaged_packets_; }

  // Whether it can go on with the packets of a later section.
  [[nodiscard]] virtual bool takes(const AVStream& /*input*/) const { return true; }

  virtual void start(const Sink& /*sink*/) {}
  virtual void write(const TrackPacket& packet, const Sink& sink) = 0;
  virtual void finish(const Sink& /*sink*/) {}

 protected:
  void count_damage() { ++damaged_packets_; }

 private:
  AVStream& output_;
  int64_t damaged_packets_ = 0;
};

}  // namespace warpenc::media
