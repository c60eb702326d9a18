#include "encoder/lookahead/fade.h"

#include <algorithm>

namespace warpenc {
namespace {

constexpr int64_t kOne = 64;

int64_t divide_rounding(int64_t value, int64_t divisor) {
  return (value + (value < 0 ? -divisor : divisor) / 2) / divisor;
}

int8_t to_byte(int64_t value) { return static_cast<int8_t>(std::clamp<int64_t>(value, -128, 127)); }

}  // namespace

void measure_fade(runtime::Stream& stream, const Layout& layout, SourceFrame& frame, const SourceFrame& reference) {
  stream.clear(frame.brightness, sizeof *frame.brightness);
  stream.launch<Brightness>(Brightness::Job{layout,
                                            pyramid_level(layout, 0),
                                            {reference.picture, frame.picture},
                                            {reference.pyramid, frame.pyramid},
                                            frame.field_to(reference.index)->vectors,
                                            frame.brightness});
  stream.download(frame.host_brightness, frame.brightness, sizeof *frame.brightness);
  stream.record(*frame.measured);
}

std::optional<h264::Weights> fit_fade(const SourceFrame& frame) {
  using enum BrightnessSums::Index;
  frame.measured->wait();
  const uint64_t* sums = frame.host_brightness->of;
  // Means, with 8 fractional bits for each sample in the term.
  const auto mean = [&](int index, int bits) { return static_cast<int64_t>((sums[index] << bits) / sums[kSamples]); };
  const int64_t x = mean(kX, 8);
  const int64_t y = mean(kY, 8);
  const int64_t xx = std::max<int64_t>(mean(kXX, 16) - x * x, 1);
  const int64_t yy = std::max<int64_t>(mean(kYY, 16) - y * y, 0);
  const int64_t xy = mean(kXY, 16) - x * y;

  // The ratio of the deviations. Least squares would take mismatched blocks for a loss of contrast.
  int64_t scale = 0;
  while (scale < 127 && (2 * scale + 1) * (2 * scale + 1) * xx < 4 * kOne * kOne * yy) ++scale;
  const auto offset = [&](int64_t from, int64_t to, int64_t by) {
    return divide_rounding(kOne * to - by * from, 256 * kOne);
  };
  const auto error = [&](int64_t by, int64_t plus) {
    const int64_t bias = y - by * x / kOne - 256 * plus;
    return yy - 2 * by * xy / kOne + by * by * xx / (kOne * kOne) + bias * bias;
  };
  if (error(kOne, to_byte(offset(x, y, kOne))) <= error(scale, to_byte(offset(x, y, scale)))) scale = kOne;
  const int8_t luma_offset = to_byte(offset(x, y, scale));
  if (8 * error(scale, luma_offset) >= 7 * error(kOne, 0)) return std::nullopt;

  h264::Weights weights{{to_byte(scale), kOne, kOne}, {luma_offset, 0, 0}};
  for (int plane = 1; plane < 3; ++plane) {
    const int first = plane == 1 ? kCbX : kCrX;
    const int64_t chroma_offset = offset(mean(first, 8), mean(first + 1, 8), scale);
    if (chroma_offset != to_byte(chroma_offset)) continue;
    weights.scale[plane] = to_byte(scale);
    weights.offset[plane] = to_byte(chroma_offset);
  }
  return weights;
}

}  // namespace warpenc
