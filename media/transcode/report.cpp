#include "media/transcode/report.h"

#include <algorithm>
#include <utility>

namespace warpenc::media {

Report::Report(VideoFormat video, const warpenc_stream_info& info)
    : format(std::move(video)), device(info.device_name), on_gpu(info.on_gpu != 0), threads(info.threads) {}

void Report::count_memory(const warpenc_stream_info& info) {
  device_bytes = std::max(device_bytes, info.device_bytes);
  pinned_bytes = std::max(pinned_bytes, info.pinned_bytes);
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
