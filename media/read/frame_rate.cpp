#include "media/read/frame_rate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "media/base/video_format.h"

namespace warpenc::media {
namespace {

constexpr size_t kFramesToMeasure = 60;
// Rates above this are more often a clock's than a camera's.
constexpr double kHighestUsualRate = 121;
// How far a guess must lie above the frames' own pace to be no rate of theirs.
constexpr double kTooHigh = 1.5;
// A step of so many times the usual one is a pause.
constexpr int kPause = 4;

bool is_known(AVRational rate) { return rate.num > 0 && rate.den > 0; }

std::optional<double> measure_rate(std::vector<int64_t> times, AVRational timebase) {
  std::ranges::sort(times);
  std::vector<double> steps;
  for (size_t i = 1; i < times.size(); ++i) {
    if (times[i] > times[i - 1]) steps.push_back(static_cast<double>(times[i] - times[i - 1]) * av_q2d(timebase));
  }
  if (steps.empty()) return std::nullopt;
  std::ranges::sort(steps);
  // Not the median, since frames that come in bursts have many tiny steps.
  const double usual = steps[steps.size() * 3 / 4];
  std::erase_if(steps, [&](double step) { return step > kPause * usual; });
  return static_cast<double>(steps.size()) / std::accumulate(steps.begin(), steps.end(), 0.0);
}

// A measurement is a little off, and 30.1 frames a second would need a higher level than 30.
AVRational usual_rate_near(double rate) {
  constexpr double kNear = 0.04;
  constexpr int kLargestTerm = 100'000;
  int best = 0;
  for (const int usual : {10, 12, 15, 20, 24, 25, 30, 48, 50, 60, 90, 100, 120, 144, 240}) {
    if (std::abs(rate - usual) < std::abs(rate - best)) best = usual;
  }
  return std::abs(rate - best) < kNear * best ? AVRational{best, 1} : av_d2q(rate, kLargestTerm);
}

}  // namespace

// libav guesses the lowest rate on whose grid all timestamps lie. Where they are uneven, that is the rate of the clock.
FrameRate find_frame_rate(Demuxer& demuxer) {
  AVStream& stream = demuxer.video();
  const AVRational mean = stream.avg_frame_rate;
  AVRational guess = av_guess_frame_rate(&demuxer.context(), &stream, nullptr);
  if (!is_known(guess)) guess = mean;
  const double guessed = is_known(guess) ? av_q2d(guess) : HUGE_VAL;
  const bool agree = is_known(mean) && guessed < kTooHigh * av_q2d(mean);
  if (agree && guessed < kHighestUsualRate) return {guess};
  const auto measured = measure_rate(demuxer.peek_video_times(kFramesToMeasure), stream.time_base);
  if (!measured) return {guessed < kHighestUsualRate || agree ? guess : VideoFormat().fps};
  // The first frames may be slower than the rest.
  const double rate = is_known(mean) && !agree ? std::max(*measured, av_q2d(mean)) : *measured;
  if (guessed < kTooHigh * rate) return {guess};
  return {usual_rate_near(rate), true};
}

}  // namespace warpenc::media
