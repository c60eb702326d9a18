#include "encoder/input/scaler.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace warpenc {
namespace {

constexpr double kLobes = 3;

// sin(pi x) / (pi x), by its series, since libm's last bits differ between machines.
double sinc(double x) {
  const double square = std::numbers::pi * std::numbers::pi * x * x;
  double sum = 1;
  for (int n = 50; n > 0; n -= 2) sum = 1 - sum * square / (n * (n + 1));
  return sum;
}

// `site` is where a sample lies within its own cell, from 0 to 1. Returns the number of taps.
int add_phases(int outputs, double ratio, double site, std::vector<int32_t>& phases) {
  const double stretch = std::max(ratio, 1.0);
  const int taps = static_cast<int>(std::ceil(2 * kLobes * stretch));
  std::vector<double> weights(taps);
  for (int output = 0; output < outputs; ++output) {
    const double centre = (output + site) * ratio - site;
    const int first = static_cast<int>(std::floor(centre - kLobes * stretch)) + 1;
    for (int tap = 0; tap < taps; ++tap) {
      const double x = (first + tap - centre) / stretch;
      weights[tap] = std::abs(x) < kLobes ? sinc(x) * sinc(x / kLobes) : 0;
    }
    // Rounding the running sum makes the weights add up exactly.
    std::partial_sum(weights.begin(), weights.end(), weights.begin());
    phases.push_back(first);
    int32_t given = 0;
    for (const double sum : weights) {
      given += phases.emplace_back(std::lround(sum / weights.back() * (1 << ScaleFilter::kBits)) - given);
    }
  }
  return taps;
}

}  // namespace

Scaler::Scaler(const Config& config, runtime::Device& device) : device_(device), colour_(config.colour) {
  job_.size = {config.width, config.height};
  job_.depth = config.depth;
}

void Scaler::plan(Extent source, runtime::Stream& stream) {
  const Extent size = job_.size;
  const double across = static_cast<double>(source.width) / size.width;
  const double down = static_cast<double>(source.height) / size.height;
  const double chroma_x = (1 + colour_.chroma_site_x()) / 4.0;
  const double chroma_y = (1 + colour_.chroma_site_y()) / 4.0;
  std::vector<int32_t> phases;
  std::vector<std::pair<ScaleFilter*, size_t>> starts;
  const auto add = [&](ScaleFilter& filter, int outputs, double ratio, double site) {
    starts.emplace_back(&filter, phases.size());
    filter.taps = add_phases(outputs, ratio, site, phases);
  };
  add(job_.across[0], size.width, across, 0.5);
  add(job_.across[1], size.width / 2, across, chroma_x);
  add(job_.down[0], size.height, down, 0.5);
  add(job_.down[1], size.height / 2, down, chroma_y);
  int32_t* on_device = phases_.at_least(device_, phases.size());
  stream.upload(on_device, phases.data(), phases.size() * sizeof(int32_t));
  stream.finish();
  for (const auto& [filter, start] : starts) filter->phases = on_device + start;
  job_.between = between_.at_least(device_, Extent{source.width, size.height}.start_of(3));
  job_.packed = packed_.at_least(device_, size_t{1} * bytes_of_depth(job_.depth) * size.start_of(3));
  job_.source = source;
}

InputPicture Scaler::scale(const InputPicture& picture, runtime::Stream& stream) {
  if (picture.size != job_.source) plan(picture.size, stream);
  std::ranges::copy(picture.planes, job_.planes);
  stream.launch<ScaleDown>(job_);
  stream.launch<ScaleAcross>(job_);
  return InputPicture::packed(job_.size, job_.depth, job_.packed);
}

}  // namespace warpenc
