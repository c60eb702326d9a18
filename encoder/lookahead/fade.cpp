#include "encoder/lookahead/fade.h"

#include <algorithm>
#include <cmath>

#include "cuda/kernels/core/deliver.h"

namespace warpenc {
namespace {

constexpr int64_t kOne = 64;

int64_t divide_rounding(int64_t value, int64_t divisor) {
  return (value + (value < 0 ? -divisor : divisor) / 2) / divisor;
}

int8_t to_byte(int64_t value) { return static_cast<int8_t>(std::clamp<int64_t>(value, -128, 127)); }

int64_t offset_for(int64_t from, int64_t to, int64_t scale) {
  return divide_rounding(kOne * to - scale * from, 256 * kOne);
}

int64_t mean_of(const BrightnessSums& brightness, int index, int bits = 8) {
  return static_cast<int64_t>((brightness.of[index] << bits) / brightness.of[BrightnessSums::kSamples]);
}

// A square root is exact in IEEE arithmetic, so it is the same on every machine.
int64_t root(int64_t value) { return static_cast<int64_t>(std::sqrt(static_cast<double>(value))); }

int change_of(int64_t mean, int64_t deviation) {
  return static_cast<int>(root(mean * mean + deviation * deviation) / 16);
}

}  // namespace

Moments moments_of(const BrightnessSums& brightness, int first) {
  const int64_t mean = mean_of(brightness, first);
  return {mean, std::max<int64_t>(mean_of(brightness, first + 1, 16) - mean * mean, 1)};
}

// By the ratio of the deviations. Least squares would take mismatched blocks for a loss of contrast.
Gain gain_between(const Moments& from, const Moments& to) {
  int scale = 0;
  while (scale < 127 && (2 * scale + 1) * (2 * scale + 1) * from.variance < 4 * kOne * kOne * to.variance) ++scale;
  return {scale, to_byte(offset_for(from.mean, to.mean, scale))};
}

int change_between(const Moments& from, const Moments& to) {
  return change_of(to.mean - from.mean, root(to.variance) - root(from.variance));
}

bool changes_steadily(const Moments& first, const Moments& second, const Moments& third) {
  const int bend = change_of(first.mean - 2 * second.mean + third.mean,
                             root(first.variance) - 2 * root(second.variance) + root(third.variance));
  return 2 * bend < change_between(first, second);
}

Brightness::Job brightness_job(const Layout& layout, const SourceFrame& frame, const SourceFrame& reference,
                               BrightnessSums* sums) {
  return {layout,
          pyramid_level(layout, 0),
          {reference.preview, frame.preview},
          {reference.pyramid, frame.pyramid},
          frame.field_to(reference.index)->vectors,
          sums};
}

void measure_fade(runtime::Queue& queue, const Layout& layout, SourceFrame& frame, const SourceFrame& reference) {
  frame.brightness_on_host = queue.device().borrow(sizeof *frame.brightness, runtime::Memory::kPinned);
  queue.clear(frame.brightness, sizeof *frame.brightness);
  queue.launch<Brightness>(brightness_job(layout, frame, reference, frame.brightness));
  queue.launch<Deliver>(Deliver::Job{frame.brightness_on_host.get(), frame.brightness, sizeof *frame.brightness});
}

std::optional<Fade> measured_fade(const SourceFrame& frame) {
  return fit_fade(load<BrightnessSums>(frame.brightness_on_host.get()));
}

std::optional<Fade> fit_fade(const BrightnessSums& brightness) {
  using enum BrightnessSums::Index;
  const Moments r = moments_of(brightness, kR);
  const Moments x = moments_of(brightness, kX);
  const Moments y = moments_of(brightness, kY);
  const auto error_from = [&](const Moments& from, int products, const Gain& gain) {
    const int64_t covariance = mean_of(brightness, products, 16) - from.mean * y.mean;
    const int64_t bias = y.mean - gain.scale * from.mean / kOne - int64_t{256} * gain.offset;
    return y.variance - 2 * covariance * gain.scale / kOne + from.variance * gain.scale * gain.scale / (kOne * kOne) +
           bias * bias;
  };
  const auto moved_error = [&](const Gain& gain) { return error_from(x, kXY, gain); };
  const Gain overall = gain_between(r, y);
  const Gain gains[] = {{kOne, to_byte(offset_for(x.mean, y.mean, kOne))}, overall, gain_between(x, y)};
  Gain best = *std::ranges::min_element(gains, {}, moved_error);
  // Near black the vectors may hide all of a fade, and then no motion at all does better.
  const int64_t error = std::min(moved_error(best), error_from(r, kRY, overall));
  if (error < moved_error(best)) best = overall;
  const int64_t unweighted = std::min(moved_error({kOne, 0}), error_from(r, kRY, {kOne, 0}));
  if (16 * error >= 15 * unweighted) return std::nullopt;

  Weights weights{{to_byte(best.scale), kOne, kOne}, {to_byte(best.offset), 0, 0}};
  for (int plane = 1; plane < 3; ++plane) {
    const int first = plane == 1 ? kCbR : kCrR;
    const int64_t offset = offset_for(mean_of(brightness, first), mean_of(brightness, first + 1), best.scale);
    if (offset != to_byte(offset)) continue;
    weights.scale[plane] = to_byte(best.scale);
    weights.offset[plane] = to_byte(offset);
  }
  return Fade{weights, change_between(r, y), 8 * error < y.variance && 3 * error < 2 * unweighted};
}

}  // namespace warpenc
