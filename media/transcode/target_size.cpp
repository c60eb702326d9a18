#include "media/transcode/target_size.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <utility>

namespace warpenc::media {
namespace {

constexpr double kAim = 0.99;
constexpr double kCloseEnough = 0.97;
constexpr int kMostPasses = 7;
constexpr double kLeastKilobits = 1;
constexpr double kMostKilobits = 2e6;

double size_of(const Outputs& outputs) {
  return static_cast<double>(std::filesystem::file_size(outputs.video.path_to_write()));
}

double set_bitrate(Job& job, double kilobits) {
  const double most = std::stod(job.setting_alone("vbv-maxrate"));
  kilobits = std::clamp(kilobits, kLeastKilobits, most > 0 ? most : kMostKilobits);
  job.settings["bitrate"] = fmt::format("{:.3f}k", static_cast<double>(static_cast<int64_t>(1000 * kilobits)) / 1000);
  return kilobits;
}

// The nearer the first pass is to the final rate, the better it foresees the second.
Report run_first_pass(Job& job, Outputs& outputs, Listener& listener) {
  constexpr double kUsualKilobits = 3000;
  const auto source = open_source(job, listener);
  const VideoFormat& format = source->format();
  const int64_t frames = format.estimated_frames > 0 ? std::min(format.estimated_frames, job.input.frames) : 0;
  const double seconds = static_cast<double>(frames) / av_q2d(format.fps);
  set_bitrate(job, frames > 0 ? static_cast<double>(job.target_size) / 125 / seconds : kUsualKilobits);
  job.settings.insert_or_assign("pass", std::string("1"));
  return run_pass(job, *source, outputs, listener);
}

}  // namespace

Report fit_target_size(Job& job, std::unique_ptr<Outputs>& outputs, Listener& listener) {
  job.pass_text = "";
  const auto target = static_cast<double>(job.target_size);
  Report first = run_first_pass(job, *outputs, listener);
  job.pass_text = first.pass_text;
  const double rest = size_of(*outputs) - static_cast<double>(first.bytes);
  const auto refuse = [&](const std::string& cause) {
    throw std::runtime_error(fmt::format("cannot fit the file in {} bytes: {}", job.target_size, cause));
  };
  if (rest >= kAim * target) refuse(fmt::format("the sound and the container alone take {}", rest));

  job.settings.insert_or_assign("pass", std::string("3"));
  const double wanted = kAim * target - rest;
  double kilobits = set_bitrate(job, first.kilobits_per_second() * wanted / static_cast<double>(first.bytes));
  std::optional<Report> best;
  double size = 0;
  for (int pass = 2; pass <= kMostPasses; ++pass) {
    auto attempt = std::make_unique<Outputs>(job);
    const Report report = run_pass(job, *open_source(job, listener), *attempt, listener);
    job.pass_text = report.pass_text;
    const double earlier_size = std::exchange(size, size_of(*attempt));
    if (size <= target && (!best || size > size_of(*outputs))) {
      outputs = std::move(attempt);
      best = report;
    }
    if (size <= target && size >= kCloseEnough * target) break;
    const double earlier = kilobits;
    kilobits = set_bitrate(job, kilobits * wanted / static_cast<double>(report.bytes));
    if (kilobits == earlier || size == earlier_size) break;  // It is at a limit.
  }
  if (!best) refuse(fmt::format("it takes {} even at the lowest quality", size));
  if (size_of(*outputs) < kCloseEnough * target) {
    listener.notice(fmt::format("the file takes only {} of the {} bytes: the video cannot use more with these settings",
                                size_of(*outputs), job.target_size));
  }
  return *best;
}

}  // namespace warpenc::media
