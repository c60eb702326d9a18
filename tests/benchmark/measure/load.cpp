#include "tests/benchmark/measure/load.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <mutex>
#include <set>
#include <utility>

#include "tests/benchmark/measure/gpu_clip.h"
#include "tests/benchmark/measure/quality.h"
#include "tests/benchmark/measure/speed.h"

namespace warpenc::bench {
namespace {

// Keeps one of each GOP that it is given.
class Gops {
 public:
  void add(Stream gop) {
    size_t hash = 0;
    const int first = gop.packets.at(0).frame;
    for (CodedFrame& packet : gop.packets) {
      packet.frame -= first;
      hash = 31 * (31 * hash + packet.frame) + hash_bytes(packet.data);
    }
    const std::lock_guard lock(mutex_);
    ++count_;
    if (hashes_.insert(hash).second) distinct_.push_back(std::move(gop));
  }

  Load decode(const Clip& clip, std::vector<LoadWindow> windows) const {
    for (const Stream& gop : distinct_) measure_quality(clip.with_length(static_cast<int>(gop.packets.size())), gop, 0);
    return {std::move(windows), count_, std::ssize(distinct_)};
  }

 private:
  std::mutex mutex_;
  std::set<size_t> hashes_;
  std::vector<Stream> distinct_;
  int64_t count_ = 0;
};

LoadWindow time_window(const Clip& clip, int64_t frames, bool on_gpu, const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return {static_cast<double>(frames) / taken.count(), resident_bytes_beside(clip), on_gpu ? gpu_bytes_in_use() : 0};
}

}  // namespace

Load load_one_stream(const Clip& clip, Options options, int frames, int windows) {
  const int period = clip.period();
  options["keyint"] = std::to_string(period);
  options["scenecut"] = std::string("off");
  Gops gops;
  Stream gop;
  const PacketSink keep = [&](const Packet& packet) {
    if (packet.frame > 0 && packet.frame % period == 0) gops.add(std::exchange(gop, {}));
    gop.packets.push_back({{packet.data.begin(), packet.data.end()}, packet.frame, packet.type});
  };
  const auto encoder = open_warpenc(clip, options);
  std::vector<LoadWindow> figures;
  for (int next = 0; std::ssize(figures) < windows;) {
    const int count = (frames - next) / (windows - static_cast<int>(figures.size()));
    figures.push_back(time_window(clip, count, encoder->facts().on_gpu, [&] {
      for (int i = 0; i < count; ++i) encoder->send(next++, keep);
    }));
  }
  encoder->finish(keep);
  gops.add(std::move(gop));
  return gops.decode(clip, std::move(figures));
}

Load load_many_encoders(const Clip& clip, const Options& options, int threads, int clips_each, int windows) {
  Gops gops;
  const auto work = [&] {
    for (int i = 0; i < clips_each; ++i) gops.add(encode_clip(open_warpenc, clip, options));
  };
  const bool on_gpu = open_warpenc(clip, options)->facts().on_gpu;
  std::vector<LoadWindow> figures(windows);
  for (LoadWindow& window : figures) {
    window = time_window(clip, int64_t{threads} * clips_each * clip.count(), on_gpu, [&] {
      std::vector<std::future<void>> workers(threads);
      for (auto& worker : workers) worker = std::async(std::launch::async, work);
      for (auto& worker : workers) worker.get();
    });
  }
  return gops.decode(clip, std::move(figures));
}

}  // namespace warpenc::bench
