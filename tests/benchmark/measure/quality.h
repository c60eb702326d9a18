// Decodes a stream and scores it against its master.
#pragma once

#include "tests/benchmark/measure/stream.h"

namespace warpenc::bench {

struct FrameQuality {
  char type = 'I';
  size_t bytes = 0;
  double psnr = 0;  // Of the three planes combined.
  double ssim = 0;  // Of luma, in dB.
};

struct Quality {
  bool exact = false;
  size_t bytes = 0;
  std::array<double, 3> plane_psnr{};  // From each plane's mean squared error over the clip.
  double psnr = 0;
  double ssim = 0;                   // The mean of the frames' luma SSIM, then put in dB.
  std::vector<FrameQuality> frames;  // In display order.
};

enum class Judge { kFfmpeg, kXvid };

// Throws if the stream is damaged, lacks a frame, or decodes to anything but a reconstruction that it carries.
Quality measure_quality(const Clip& master, const Stream& stream, int decoder_threads = 1,
                        Judge judge = Judge::kFfmpeg);

}  // namespace warpenc::bench
