// The encoders under measurement, behind one interface so that the same code times and scores all.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "tests/benchmark/measure/clip.h"

namespace warpenc::bench {

// Keys and values in x264's spelling, which warpenc shares. Size and rate come from the clip.
using Options = std::map<std::string, std::string>;

// Valid during the call that receives it.
struct Packet {
  std::span<const uint8_t> data;
  int frame = 0;  // In display order.
  char type = 'I';
  const uint8_t* reconstruction = nullptr;  // From warpenc, with the "recon" option.
};

using PacketSink = std::function<void(const Packet&)>;

struct Facts {
  std::string version;
  std::string device = "CPU";
  bool on_gpu = false;
  uint64_t device_bytes = 0;
  uint64_t pinned_bytes = 0;
  std::map<std::string, double> stage_seconds;  // From warpenc, with the "timing" option.
};

class Contender {
 public:
  virtual ~Contender() = default;

  // Sends a frame of the clip, counting from 0, and passes on the packets that are ready.
  virtual void send(int frame, const PacketSink& sink) = 0;
  virtual void finish(const PacketSink& sink) = 0;
  [[nodiscard]] virtual Facts facts() const = 0;
};

// The clip must outlive the contender.
using OpenContender = std::unique_ptr<Contender> (*)(const Clip& clip, const Options& options);

std::unique_ptr<Contender> open_warpenc(const Clip& clip, const Options& options);
std::unique_ptr<Contender> open_x264(const Clip& clip, const Options& options);
// These two read only "qp" and "threads".
std::unique_ptr<Contender> open_ffmpeg_mpeg4(const Clip& clip, const Options& options);
std::unique_ptr<Contender> open_xvid(const Clip& clip, const Options& options);

// Frees what closed encoders left, which would count as the next one's memory.
void release_kept_memory();

}  // namespace warpenc::bench
