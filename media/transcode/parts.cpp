#include "media/transcode/parts.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <queue>
#include <thread>

#include "media/read/decoder_loan.h"
#include "media/read/nvdec.h"

namespace warpenc::media {
namespace {

// Each part spends most of its time waiting for its NVDEC session. On an H100, a long 1080p file goes at 1,800 frames/s
// in four at once, and at 2,500 in eight. Parts come in multiples of these, so that all end together.
constexpr int kFewParts = 4;
constexpr int kManyParts = 8;
constexpr size_t kMostBytesAhead = size_t{1} << 28;  // For each part that waits to be written.

struct OwnedPacket : warpenc_packet {
  std::vector<uint8_t> bytes;  // The data, and then any reconstruction.
  size_t stream;
};

struct Part {
  std::deque<OwnedPacket> packets;
  size_t bytes = 0;
  bool done = false;
  std::exception_ptr failure;
  Costs costs;
};

// Each part numbers its frames from 0, and guesses its first DTS values without knowing the part before.
class Joiner {
 public:
  explicit Joiner(int reorder_depth) : reorder_depth_(reorder_depth) {}

  void start_part() { first_index_ = count_; }

  warpenc_packet join(const OwnedPacket& owned) {
    warpenc_packet packet = owned;
    packet.data = owned.bytes.data();
    packet.reconstruction = packet.data + packet.size;
    packet.frame_index += first_index_;
    times_.push(packet.pts);
    if (count_++ < reorder_depth_) return packet;
    packet.dts = times_.top();
    times_.pop();
    return packet;
  }

 private:
  int reorder_depth_;
  int64_t count_ = 0;
  int64_t first_index_ = 0;
  std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> times_;
};

// How many a device works on at once. Many must leave most of a card's memory to others.
int parts_on(const std::string& device, int64_t pixels) {
  constexpr uint64_t kEncoderBytesAPixel = 800;
  constexpr uint64_t kShare = 4;
  const std::optional<int> index = gpu_index(device);
  auto card = sized<warpenc_device_info>();
  if (!index || warpenc_get_device(*index, &card) != WARPENC_OK) return 1;
  return kManyParts * kEncoderBytesAPixel * pixels <= card.memory_bytes / kShare ? kManyParts : kFewParts;
}

class PartWorkers {
 public:
  PartWorkers(const Job& job, DecodedSource& whole, const std::vector<int64_t>& cuts, const PartCoding& coding,
              Listener& listener)
      : job_(job), whole_(whole), coding_(coding), listener_(listener), parts_(cuts.size() + 1) {
    cuts_.push_back(whole.window().start);
    for (const int64_t frame : cuts) cuts_.push_back(whole.cut_before(frame));
    cuts_.push_back(whole.window().end);
    std::vector<std::string> places;
    for (int round = 0; round < kManyParts; ++round) {
      std::ranges::copy_if(job.devices, std::back_inserter(places),
                           [&](const std::string& device) { return round < parts_on(device, coding.pixels); });
    }
    most_ahead_ = 2 * places.size();
    for (const std::string& device : places)
      workers_.emplace_back([this, device](const std::stop_token& stop) { work(device, stop); });
  }

  // The next packet of a part, or nothing at its end. Parts are taken in order.
  std::optional<OwnedPacket> take(size_t index) {
    std::unique_lock lock(mutex_);
    Part& part = parts_[index];
    writing_ = index;
    changed_.notify_all();
    changed_.wait(lock, [&] { return part.done || !part.packets.empty(); });
    if (part.failure) std::rethrow_exception(part.failure);
    if (part.packets.empty()) return std::nullopt;
    OwnedPacket packet = std::move(part.packets.front());
    part.packets.pop_front();
    part.bytes -= packet.bytes.size();
    return packet;
  }

  [[nodiscard]] const Part& finished(size_t index) const { return parts_[index]; }

 private:
  void work(const std::string& device, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return next_ < writing_ + most_ahead_; }) && next_ < parts_.size() &&
           !stop.stop_requested()) {
      const size_t index = next_++;
      std::exception_ptr failure;
      lock.unlock();
      try {
        encode_part(index, device, stop);
      } catch (...) {
        if (!listener_.wants_stop()) failure = std::current_exception();
      }
      lock.lock();
      parts_[index].failure = failure;
      parts_[index].done = true;
      changed_.notify_all();
      if (++ended_ < parts_.size()) continue;
      // Closing the last NVDEC session takes up to a quarter of a second, in which the rest can be written.
      lock.unlock();
      whole_.close_decoder();
      close_spare_decoders();
      return;
    }
  }

  void encode_part(size_t index, const std::string& device, const std::stop_token& stop) {
    Part& part = parts_[index];
    DecodedSource source(job_, whole_, {cuts_[index], cuts_[index + 1]}, device);
    const auto keep = [&](size_t stream, const warpenc_packet& packet) {
      OwnedPacket owned{packet, {packet.data, packet.data + packet.size}, stream};
      owned.bytes.insert(owned.bytes.end(), packet.reconstruction,
                         packet.reconstruction + coding_.reconstruction_bytes);
      std::unique_lock lock(mutex_);
      changed_.wait(lock, stop, [&] { return part.bytes < kMostBytesAhead; });
      part.bytes += owned.bytes.size();
      part.packets.push_back(std::move(owned));
      changed_.notify_all();
    };
    part.costs = coding_.encode(
        source, device, [&](int64_t) { return !stop.stop_requested(); }, keep);
  }

  const Job& job_;
  DecodedSource& whole_;
  std::vector<int64_t> cuts_;  // As the input's timestamps, with both ends.
  const PartCoding& coding_;
  Listener& listener_;
  size_t most_ahead_ = 0;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Part> parts_;
  size_t next_ = 0;
  size_t ended_ = 0;
  size_t writing_ = 0;
  std::vector<std::jthread> workers_;  // Last, so that they end first.
};

// A buffer's level, a pass file and a wave of intra refresh each run through the whole stream. So does the clock
// of raw MPEG-4.
bool allows_parts(const Job& job) {
  const auto is_set = [&](const char* key) { return std::stod(job.setting(key)) > 0; };
  return job.part_frames > 0 && job.input.frames == INT64_MAX && !is_set("vbv-maxrate") && !is_set("vbv-bufsize") &&
         !is_set("pass") && job.container != &kBareMpeg4 && job.setting("intra-refresh") != "on";
}

}  // namespace

// Cuts fall where a keyframe is due anyway, so they cost no bits unless changes of scene have shifted the keyframes.
std::vector<int64_t> plan_cuts(const Job& job, Source& source, Listener& listener) {
  auto* decoded = dynamic_cast<DecodedSource*>(&source);
  if (decoded == nullptr || !source.demuxer()->can_seek() || !allows_parts(job)) return {};
  const VideoFormat& format = source.format();
  int64_t frames = format.estimated_frames;
  if (frames / 2 < job.part_frames) return {};
  // Where the file does not count its frames, the estimate is from its length, which a long pause swells.
  // A retimer fills the pause with frames.
  if (source.demuxer()->video().nb_frames == 0 && !decoded->is_retimed())
    frames = std::min(frames, format.pictures_per_frame * most_frames_in(job.input, 2 * job.part_frames, listener));
  const int64_t keyint = std::stoll(job.setting("keyint"));
  const int64_t wanted = frames / job.part_frames;
  const int64_t step = wanted < (kFewParts + kManyParts) / 2 ? kFewParts : kManyParts;
  const int64_t intervals = frames / keyint;
  const int64_t count = std::min({(wanted + step / 2) / step * step, intervals, frames / 2});
  std::vector<int64_t> cuts;
  for (int64_t part = 1; part < count; ++part) cuts.push_back((part * intervals + count / 2) / count * keyint);
  return cuts;
}

void encode_parts(const Job& job, Source& source, const std::vector<int64_t>& cuts, const PartCoding& coding,
                  const StreamSink& sink, Listener& listener, Report& report) {
  source.demuxer()->drop_video();
  report.parts = static_cast<int>(cuts.size()) + 1;
  PartWorkers workers(job, dynamic_cast<DecodedSource&>(source), cuts, coding, listener);
  std::vector<Joiner> joiners(coding.reorder_depths.begin(), coding.reorder_depths.end());
  for (size_t part = 0; part <= cuts.size() && !listener.wants_stop(); ++part) {
    for (Joiner& joiner : joiners) joiner.start_part();
    while (const auto packet = workers.take(part)) sink(packet->stream, joiners[packet->stream].join(*packet));
    report.count(workers.finished(part).costs);
  }
}

}  // namespace warpenc::media
