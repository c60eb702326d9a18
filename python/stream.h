// One encoder with its clock. It opens with its first frames, and works in steps, between which Python sees a Ctrl-C.
#pragma once

#include <unistd.h>

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "media/base/listener.h"
#include "media/base/video_format.h"
#include "python/frames.h"

namespace warpenc::python {

using Values = std::map<std::string, std::string>;

Settings settings_of(const Values& values);

// What an encoder is opened with. Any number of streams share one.
struct Opening {
  // `hdr` is the first frame's mastering display and light levels.
  Opening(Values values, std::array<int, 2> fps, std::array<int, 2> timebase, std::vector<media::SideData> hdr);

  Values settings;
  media::VideoFormat format;
};

// What the caller says of the frames of a step.
struct Timing {
  std::optional<int64_t> pts;       // Of the first. Else it follows the last.
  std::optional<int64_t> duration;  // Of each. Else it is one frame at the rate.
  bool keyframe = false;            // For the first.
  std::string sei;                  // A whole NAL unit for the first, or nothing.
};

// Any thread may call it, without the GIL. Calls on a stream that is closed throw WARPENC_ERROR_STATE.
class Stream : protected media::Listener {
 public:
  // Sends some of the frames from `first` to before `end`, and takes the packets that are ready. Returns the next one.
  int send(const Opening& opening, const Frames& frames, int first, int end, const Timing& timing);
  // Ends the input, and takes some packets. False once none is left.
  bool drain();

  // Makes the next step throw. It does not wait for the one that runs.
  void interrupt() { interrupted_ = true; }
  void close();

  [[nodiscard]] bool has_opened() const { return has_opened_; }
  [[nodiscard]] bool on_gpu() const { return on_gpu_; }
  [[nodiscard]] bool has_warnings() const { return has_warnings_; }
  std::vector<std::string> take_warnings();

  auto use(const auto& call) {
    const std::lock_guard lock(mutex_);
    if (!encoder_) refuse_as_closed();
    return call(*encoder_);
  }

 protected:
  // With `rewritable`, the headers will be corrected in the finished file.
  explicit Stream(bool rewritable) : rewritable_(rewritable) {}

  // Both are called under the lock. What overrides release() closes the stream in its destructor.
  virtual void take(const warpenc_packet& packet) = 0;
  virtual void release() {}

  void notice(const std::string& message) override;
  void progress(const media::Progress&) override {}
  [[nodiscard]] bool wants_stop() const override { return interrupted_; }

  void check_not_interrupted() const;
  [[noreturn]] static void refuse_as_closed();

  std::recursive_mutex mutex_;
  std::unique_ptr<Encoder> encoder_;
  media::VideoFormat format_;

 private:
  void open(const Opening& opening);
  [[nodiscard]] int step() const;
  int receive(int most);
  void pass_on(warpenc_packet packet);

  bool rewritable_;
  pid_t process_ = getpid();
  std::atomic<bool> interrupted_ = false;
  std::atomic<bool> has_opened_ = false;
  std::atomic<bool> on_gpu_ = false;
  std::atomic<bool> has_warnings_ = false;
  std::vector<std::string> warnings_;

  int64_t sent_ = 0;
  std::map<int64_t, std::string> sei_;  // By the index of its frame, until that is coded.

  // A frame may be no whole number of ticks. So that none drifts, time is counted in parts of a tick.
  __int128 parts_in_tick_ = 1;
  __int128 parts_in_frame_ = 1;
  __int128 next_time_ = 0;
};

// Keeps its packets for the caller.
class PacketStream final : public Stream {
 public:
  struct Packet : warpenc_packet {
    std::string bytes;
    std::string picture;
  };

  PacketStream() : Stream(/*rewritable=*/false) {}
  ~PacketStream() override { close(); }

  std::vector<Packet> take_packets();

 private:
  void take(const warpenc_packet& packet) override;

  std::vector<Packet> packets_;
};

}  // namespace warpenc::python
