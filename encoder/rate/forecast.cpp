#include "encoder/rate/forecast.h"

#include <algorithm>
#include <numeric>

#include "encoder/config/codec.h"

namespace warpenc::rate {
namespace {

// A macroblock's bits by how many bins its cost lies above the QP. Fitted by least squares on the logarithm of frames'
// sizes. Below the table they halve with each bin, and above it they rise in a straight line.
using Table = std::array<double, 18>;
constexpr int kFirstStep = -4;
constexpr std::array<Table, kKinds> kMacroblockBits{{
    {4.3, 4.9, 5.5, 6.4, 7.9, 10.5, 15, 22.6, 35.6, 58, 96, 156, 245, 368, 527, 730, 983, 1289},
    {0.22, 0.34, 0.54, 0.9, 1.6, 3.1, 6.1, 11.6, 21.5, 41, 78, 138, 235, 387, 606, 880, 1190, 1500},
    {0.29, 0.37, 0.53, 0.71, 1.1, 1.8, 3.5, 6.7, 13.3, 27, 55, 112, 211, 362, 554, 779, 1030, 1300},
}};

constexpr double kRefining = 0.8;  // The share of intra coding's extra bits that bettering a reference takes.
constexpr double kCoasting = 0.3;  // The same for what a better reference saves.
constexpr double kClean = 0.9;     // Ratios of the cost at full size to that at half size.
constexpr double kWhite = 1.6;
constexpr double kHiddenQps = 6;
constexpr double kNoisy = 0.5;
constexpr double kSliceBits = 80;
constexpr double kSeiBits = 64;
constexpr double kSkipBits = 0.01;

double macroblock_bits(const Table& table, int step) {
  const int place = step - kFirstStep;
  const int last = static_cast<int>(table.size()) - 1;
  if (place < 0) return table[0] / (1 << -place);
  return place <= last ? table[place] : table[last] + (table[last] - table[last - 1]) * (place - last);
}

Curve curve_of(const uint32_t (&weights)[kLanes], Kind kind, double lower_qps) {
  Curve curve;
  const int bins = static_cast<int>(lower_qps / Census::kBinQps);
  const double part = lower_qps / Census::kBinQps - bins;
  for (int bin = 0; bin < kLanes; ++bin) {
    for (int point = 0; point < Curve::kPoints && weights[bin] > 0; ++point) {
      const auto bits = [&](int more) { return macroblock_bits(kMacroblockBits[kind], bin + bins + more - point); };
      curve.bits[point] += weights[bin] * (kSkipBits + (1 - part) * bits(0) + part * bits(1));
    }
  }
  curve.scale(1.0 / Census::kWeight);
  return curve;
}

// Halving the size halves white noise, and sharpens all else. So a picture that costs more at full size is noisier than
// the lookahead sees, and as far as prediction fails on it, it takes the bits of a lower QP.
double noisiness(const Census& census, double intra_sum) {
  return std::clamp((census.fine_sum / intra_sum - kClean) / (kWhite - kClean), 0.0, 1.0);
}

}  // namespace

double FrameForecast::bits(double qp, double reference_qp) const {
  const double own = steady.at(qp);
  const double better = kind == kPredicted ? intra.at(qp) - intra.at(reference_qp - mean_offset) : 0;
  return better >= 0 ? own + kRefining * better : own * (own - kCoasting * better / 3) / (own - kCoasting * better);
}

FrameForecast forecast_frame(const Config& config, int64_t index, Kind kind, const Census& census,
                             const FrameRequest& request) {
  FrameForecast frame;
  frame.index = index;
  frame.kind = kind;
  const double intra_sum = std::accumulate(std::begin(census.quarters), std::end(census.quarters), 1.0);
  frame.noisiness = noisiness(census, intra_sum);
  const double hidden_qps = kHiddenQps * frame.noisiness;
  frame.steady = curve_of(census.predicted, kind, hidden_qps * census.predicted_sum / intra_sum);
  if (kind == kPredicted) frame.intra = curve_of(census.intra, kIntra, hidden_qps);
  const SizeModel& model = config.codec->sizes;
  frame.steady.scale(model.scale);
  frame.intra.scale(model.scale);
  frame.mean_offset = static_cast<int32_t>(census.offset_sum) / (16.0 * config.mb_width() * config.mb_height());
  frame.fixed_bits = kSliceBits * (config.slices + (config.delimiters ? 0.6 : 0) +
                                   (config.hrd != Hrd::kNone || config.timecodes ? 1.5 : 0));
  frame.fixed_bits += model.least_mb_bits[kind] * config.mb_width() * config.mb_height();
  for (const SeiMessage& message : request.sei) {
    frame.fixed_bits += kSeiBits + 8 * static_cast<double>(message.payload.size());
  }
  std::ranges::copy(census.quarters, frame.fingerprint.begin());
  return frame;
}

void GroupForecast::rate_difficulty() {
  constexpr double kAtQp = 28;
  double b_frames = 0;
  for (size_t i = 1; i < frames.size(); ++i)
    b_frames += frames[i].steady.at(kAtQp) / static_cast<double>(frames.size() - 1);
  for (FrameForecast& frame : frames) frame.difficulty = frame.kind == kBipredicted ? b_frames : frame.steady.at(kAtQp);
}

void GroupForecast::mark_low_frames() {
  constexpr size_t kUpperFrames = 1 + 1 + 2;
  for (size_t i = kUpperFrames; i < frames.size() && !is_noisy(); ++i) frames[i].is_low = true;
}

bool GroupForecast::is_noisy() const {
  return std::ranges::any_of(frames, [](const FrameForecast& frame) { return frame.noisiness > kNoisy; });
}

double GroupForecast::seconds() const {
  double sum = 0;
  for (const Terms& each : terms) sum += each.time.seconds;
  return sum;
}

double GroupForecast::budget() const {
  double sum = 0;
  for (const Terms& each : terms) sum += each.time.seconds * static_cast<double>(each.rate.bitrate);
  return sum;
}

}  // namespace warpenc::rate
