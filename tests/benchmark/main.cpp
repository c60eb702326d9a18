// warpenc_bench: does the measuring for the `run` script. It answers requests, one JSON object to a line, from
// standard input to standard output. One process thus serves a whole benchmark, and CUDA starts once.
#include <algorithm>
#include <atomic>
#include <fstream>
#include <iostream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <semaphore>
#include <thread>

#include "tests/benchmark/measure/bd_rate.h"
#include "tests/benchmark/measure/gpu_clip.h"
#include "tests/benchmark/measure/live.h"
#include "tests/benchmark/measure/load.h"
#include "tests/benchmark/measure/quality.h"
#include "tests/benchmark/measure/speed.h"

namespace warpenc::bench {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RatePoint, bytes, decibels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadWindow, fps, host_bytes, gpu_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveRun, delays, cpu_seconds, gpu_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Load, windows, gops, distinct_gops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Facts, version, device, on_gpu, device_bytes, pinned_bytes, stage_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimedRun, seconds, total_seconds, open_seconds, close_seconds, cpu_seconds, bytes,
                                   host_bytes, facts)

namespace {

using Json = nlohmann::json;

// warpenc fills the machine with one stream. A few more hide the time that opening takes, at a bounded cost in memory.
constexpr int kWarpencStreams = 3;

void reply(const Json& answer) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::cout << answer << '\n' << std::flush;
}

OpenContender contender(const Json& request) {
  static const std::map<std::string, OpenContender> kByName{
      {"warpenc", open_warpenc}, {"x264", open_x264}, {"ffmpeg-mpeg4", open_ffmpeg_mpeg4}, {"xvid", open_xvid}};
  return kByName.at(request.at("encoder"));
}

Clip input_clip(const Json& request) {
  Clip clip = load_y4m(request.at("clip"));
  clip.borrowed = request.contains("borrowed");
  return request.contains("gpu") ? copy_to_gpu(clip, request.at("gpu")) : clip;
}

Json describe(const Json& request) {
  Clip clip;
  clip.width = clip.height = 64;
  return contender(request)(clip, request.at("options"))->facts();
}

Json point_json(const Stream& stream, const Quality& quality) {
  Json point = {{"bytes", quality.bytes},           {"exact", quality.exact}, {"psnr", quality.psnr},
                {"plane_psnr", quality.plane_psnr}, {"ssim", quality.ssim},   {"seconds", stream.seconds}};
  for (const FrameQuality& frame : quality.frames) {
    point["frame_types"].push_back(std::string(1, frame.type));
    point["frame_bytes"].push_back(frame.bytes);
    point["frame_psnr"].push_back(frame.psnr);
    point["frame_ssim"].push_back(frame.ssim);
  }
  for (const CodedFrame& packet : stream.packets) point["packets"].push_back({packet.frame, hash_bytes(packet.data)});
  return point;
}

void save(const Stream& stream, const std::string& path) {
  std::ofstream file(path, std::ios::binary);
  for (const CodedFrame& packet : stream.packets) {
    file.write(reinterpret_cast<const char*>(packet.data.data()), static_cast<std::streamsize>(packet.data.size()));
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

Json measure_point(const Json& job, std::counting_semaphore<>& encoders, int decoder_threads) {
  try {
    Clip clip = input_clip(job);
    if (job.contains("frames")) clip = clip.with_length(job.at("frames"));
    encoders.acquire();
    std::unique_ptr<std::counting_semaphore<>, void (*)(std::counting_semaphore<>*)> turn(
        &encoders, [](std::counting_semaphore<>* held) { held->release(); });
    const Stream stream = encode_clip(contender(job), clip, job.at("options"));
    turn.reset();
    if (job.contains("save")) save(stream, job.at("save"));
    const Judge judge = job.value("decoder", "ffmpeg") == "xvid" ? Judge::kXvid : Judge::kFfmpeg;
    return point_json(stream, measure_quality(clip, stream, decoder_threads, judge));
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  }
}

// Replies once for each job, as it ends, so that a long list can be stopped without losing what is done.
void measure_points(const Json& request) {
  const Json& jobs = request.at("jobs");
  const int count = static_cast<int>(jobs.size());
  const int cores = request.at("cores");
  std::counting_semaphore<> encoders(contender(jobs.at(0)) == open_warpenc ? kWarpencStreams : cores);
  std::atomic<int> next = 0;
  const auto work = [&] {
    for (int job = next++; job < count; job = next++) {
      reply({{"job", job}, {"point", measure_point(jobs[job], encoders, std::max(1, cores / count))}});
    }
  };
  std::vector<std::jthread> workers(std::min(cores, count));
  for (std::jthread& worker : workers) worker = std::jthread(work);
}

Json measure_speed(const Json& request) {
  const Clip clip = input_clip(request);
  release_kept_memory();
  std::vector<TimedRun> runs(request.at("runs").get<size_t>());
  for (TimedRun& run : runs) run = time_run(contender(request), clip, request.at("options"), request.at("frames"));
  return {{"runs", runs}};
}

Json measure_latency(const Json& request) {
  return {{"seconds", time_latency(contender(request), input_clip(request), request.at("options"), request.at("frames"),
                                   request.at("rate"))}};
}

// The first run is a short one, which warms the process.
Json measure_live(const Json& request) {
  const Clip clip = input_clip(request);
  const auto run = [&](int frames) {
    return run_live(clip, request.at("options"), request.at("streams"), frames, request.at("rate"));
  };
  release_kept_memory();
  const uint64_t warming_bytes = run(request.at("warming_frames")).gpu_bytes;
  LiveRun timed = run(request.at("frames"));
  timed.gpu_bytes += warming_bytes;
  return timed;
}

Json measure_load(const Json& request) {
  const Clip clip = input_clip(request);
  const Options options = request.at("options");
  release_kept_memory();
  if (request.contains("frames")) return load_one_stream(clip, options, request.at("frames"), request.at("windows"));
  return load_many_encoders(clip, options, request.at("threads"), request.at("clips_each"), request.at("windows"));
}

Json compare_curves(const Json& request) {
  const auto percent = bd_rate(request.at("anchor"), request.at("test"));
  return {{"percent", percent ? Json(*percent) : Json()}};
}

void serve(const Json& request) {
  const std::string task = request.at("task");
  if (task == "describe") return reply(describe(request));
  if (task == "points") return measure_points(request);
  if (task == "speed") return reply(measure_speed(request));
  if (task == "latency") return reply(measure_latency(request));
  if (task == "live") return reply(measure_live(request));
  if (task == "load") return reply(measure_load(request));
  if (task == "bd_rate") return reply(compare_curves(request));
  throw std::runtime_error("unknown task " + task);
}

}  // namespace
}  // namespace warpenc::bench

int main() try {
  for (std::string line; std::getline(std::cin, line);) warpenc::bench::serve(nlohmann::json::parse(line));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "warpenc_bench: " << error.what() << '\n';
  return 1;
}
