// The figures of a run.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "media/base/stopwatch.h"
#include "media/base/video_format.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::media {

// The time and memory that encoders took side by side.
struct Costs {
  std::vector<StageTime> stages;
  uint64_t device_bytes = 0;
  uint64_t pinned_bytes = 0;

  // Once it is done, since its memory grows with the first frames.
  void add_encoder(const Encoder& encoder);
};

struct ClipReport {
  std::string name;
  double start = 0;  // In seconds from the input's first frame, as is the next.
  double end = 0;
  int64_t frames = 0;
  uint64_t bytes = 0;
};

// Of a ladder, the video's figures are those of the top rung.
struct Report {
  VideoFormat format;
  std::string device;
  bool on_gpu = false;
  int threads = 0;
  uint64_t device_bytes = 0;
  uint64_t pinned_bytes = 0;

  int parts = 1;
  int64_t frames = 0;
  uint64_t bytes = 0;  // Of video, without the container.
  int64_t first_pts = INT64_MAX;
  int64_t end_pts = INT64_MIN;
  std::array<double, 3> squared_error{};
  std::string pass_text;

  double whole_seconds = 0;
  double encode_seconds = 0;  // From the first frame to the last packet.
  std::vector<StageTime> stages;
  std::vector<Report> rungs;      // Only their video's figures. Empty but for a ladder.
  std::vector<ClipReport> clips;  // In the order in which they ended.

  Report(VideoFormat video, const warpenc_stream_info& info);
  void count(const warpenc_packet& packet);
  // The times of several parts add up, and the largest memory counts.
  void count(const Costs& costs);
  [[nodiscard]] double kilobits_per_second() const;
};

}  // namespace warpenc::media
