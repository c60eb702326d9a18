#include "tests/benchmark/measure/live.h"

#include <chrono>
#include <ctime>
#include <future>
#include <thread>

#include "tests/benchmark/measure/gpu_clip.h"

namespace warpenc::bench {

LiveRun run_live(const Clip& clip, const Options& options, int streams, int frames, double rate) {
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  const uint64_t bytes_before = clip.on_gpu ? gpu_bytes_in_use() : 0;
  std::vector<std::unique_ptr<Contender>> encoders(streams);
  for (auto& encoder : encoders) encoder = open_warpenc(clip, options);

  LiveRun run;
  run.delays.resize(static_cast<size_t>(streams) * frames);
  const std::clock_t cpu_start = std::clock();
  const auto start = Clock::now() + std::chrono::milliseconds(50);  // Time for the threads to start.
  const auto serve = [&](int stream) {
    const auto due = [&](int frame) { return start + Seconds((frame + static_cast<double>(stream) / streams) / rate); };
    const PacketSink note = [&](const Packet& packet) {
      run.delays.at(stream * frames + packet.frame) = Seconds(Clock::now() - due(packet.frame)).count();
    };
    for (int frame = 0; frame < frames; ++frame) {
      std::this_thread::sleep_until(due(frame));
      encoders[stream]->send(frame, note);
    }
    encoders[stream]->finish(note);
  };
  std::vector<std::future<void>> threads(streams);
  for (int stream = 0; stream < streams; ++stream) threads[stream] = std::async(std::launch::async, serve, stream);
  for (auto& thread : threads) thread.get();
  run.cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  run.gpu_bytes = clip.on_gpu ? gpu_bytes_in_use() - bytes_before : 0;
  return run;
}

}  // namespace warpenc::bench
