#include "tests/benchmark/measure/speed.h"

#include <malloc.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <fstream>
#include <thread>

namespace warpenc::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

}  // namespace

uint64_t resident_bytes_beside(const Clip& clip) {
  uint64_t mapped_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  const uint64_t resident = resident_pages * sysconf(_SC_PAGESIZE);
  const uint64_t clip_bytes = clip.on_gpu ? 0 : clip.frame_bytes() * clip.count();
  return resident > clip_bytes ? resident - clip_bytes : 0;
}

TimedRun time_run(OpenContender open, const Clip& clip, const Options& options, int frames) {
  TimedRun run;
  const PacketSink count = [&run](const Packet& packet) { run.bytes += packet.data.size(); };
  malloc_trim(0);  // What earlier runs freed is not this run's memory.

  const auto opening = Clock::now();
  auto encoder = open(clip, options);
  run.open_seconds = seconds_since(opening);
  const std::clock_t cpu_start = std::clock();
  const auto start = Clock::now();
  for (int frame = 0; frame < frames; ++frame) encoder->send(frame, count);
  encoder->finish(count);
  run.seconds = seconds_since(start);
  run.cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;

  run.facts = encoder->facts();
  run.host_bytes = resident_bytes_beside(clip);

  const auto closing = Clock::now();
  encoder.reset();
  run.close_seconds = seconds_since(closing);
  run.total_seconds = run.open_seconds + run.seconds + run.close_seconds;
  return run;
}

std::vector<double> time_latency(OpenContender open, const Clip& clip, const Options& options, int frames,
                                 double rate) {
  std::vector<Clock::time_point> sent(frames);
  std::vector<double> latencies(frames);
  const PacketSink note = [&](const Packet& packet) { latencies.at(packet.frame) = seconds_since(sent[packet.frame]); };
  const auto encoder = open(clip, options);
  const auto start = Clock::now();
  for (int frame = 0; frame < frames; ++frame) {
    std::this_thread::sleep_until(start + Seconds(frame / rate));
    sent[frame] = Clock::now();
    encoder->send(frame, note);
  }
  encoder->finish(note);
  return latencies;
}

}  // namespace warpenc::bench
