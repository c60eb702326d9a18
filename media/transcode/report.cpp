#include "media/transcode/report.h"

#include <algorithm>
#include <utility>

namespace warpenc::media {
namespace {

void add_time(const StageTime& stage, std::vector<StageTime>& stages) {
  const auto same = std::ranges::find_if(
      stages, [&](const StageTime& each) { return each.name == stage.name && each.resource == stage.resource; });
  if (same == stages.end()) {
    stages.push_back(stage);
  } else {
    same->seconds += stage.seconds;
  }
}

}  // namespace

void Costs::add_encoder(const Encoder& encoder) {
  for (const warpenc_stage_time& stage : encoder.stage_times())
    add_time({stage.name, stage.resource, stage.seconds, stage.parallelism}, stages);
  device_bytes += encoder.info().device_bytes;
  pinned_bytes += encoder.info().pinned_bytes;
}

Report::Report(VideoFormat video, const warpenc_stream_info& info)
    : format(std::move(video)), device(info.device_name), on_gpu(info.on_gpu != 0), threads(info.threads) {}

void Report::count(const Costs& costs) {
  for (const StageTime& stage : costs.stages) add_time(stage, stages);
  device_bytes = std::max(device_bytes, costs.device_bytes);
  pinned_bytes = std::max(pinned_bytes, costs.pinned_bytes);
}

void Report::count(const warpenc_packet& packet) {
  ++frames;
  bytes += packet.size;
  first_pts = std::min(first_pts, packet.pts);
  end_pts = std::max(end_pts, packet.pts + packet.duration);
  for (int plane = 0; plane < 3; ++plane) squared_error[plane] += packet.squared_error[plane];
}

double Report::kilobits_per_second() const { return bytes * 8e-3 / ((end_pts - first_pts) * av_q2d(format.timebase)); }

}  // namespace warpenc::media
