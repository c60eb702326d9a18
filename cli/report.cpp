#include "cli/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

namespace warpenc::cli {
namespace {

// Stands for a lossless result, since JSON has no infinity.
constexpr double kMaxPsnr = 100;

struct Psnr {
  double y;
  double u;
  double v;
  [[nodiscard]] double weighted() const { return (6 * y + u + v) / 8; }
};

Psnr psnr_of(const media::Report& report) {
  const double peak = (1 << report.format.depth) - 1;
  const auto decibels = [peak](double error, double samples) {
    return error > 0 ? std::min(kMaxPsnr, 10 * std::log10(peak * peak * samples / error)) : kMaxPsnr;
  };
  const double luma = static_cast<double>(report.frames) * report.format.width * report.format.height;
  const auto& error = report.squared_error;
  return {decibels(error[0], luma), decibels(error[1], luma / 4), decibels(error[2], luma / 4)};
}

struct Limit {
  std::string stage;
  std::string resource;
  double busy_seconds = 0;
};

// Stages that share a resource take turns. So the busiest resource limits the speed, most of all by its longest stage.
Limit limit_of(const media::Report& report) {
  std::map<std::string, double> busy;
  for (const media::StageTime& stage : report.stages) busy[stage.resource] += stage.seconds / stage.parallelism;
  const auto rank = [&](const media::StageTime& stage) { return std::pair(busy[stage.resource], stage.seconds); };
  const media::StageTime& longest = *std::max_element(report.stages.begin(), report.stages.end(),
                                                      [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return {longest.name, longest.resource, busy[longest.resource]};
}

}  // namespace

std::string clip_line(const media::ClipReport& clip) {
  return fmt::format("clip '{}', {:.3f} to {:.3f} s", clip.name, clip.start, clip.end);
}

std::string rung_line(const media::Report& rung) {
  return fmt::format("rung {}x{}, {:.2f} kb/s", rung.format.width, rung.format.height, rung.kilobits_per_second());
}

std::string summary_line(const media::Report& report) {
  return fmt::format("encoded {} frame{} in {:.3f} s, {:.2f} frames/s after start-up, {:.2f} kb/s, on {}",
                     report.frames, report.frames == 1 ? "" : "s", report.whole_seconds,
                     report.frames / report.encode_seconds, report.kilobits_per_second(), report.device);
}

std::string stats_table(const media::Report& report) {
  const Psnr psnr = psnr_of(report);
  std::string text =
      fmt::format("PSNR Y {:.3f}, U {:.3f}, V {:.3f}, (6Y+U+V)/8 {:.3f} dB\n", psnr.y, psnr.u, psnr.v, psnr.weighted());
  text += fmt::format("{:<16}{:>10}{:>10}  {}\n", "stage", "seconds", "ms/frame", "runs on");
  for (const media::StageTime& stage : report.stages) {
    const std::string count = stage.parallelism > 1 ? fmt::format(" ({})", stage.parallelism) : "";
    text += fmt::format("{:<16}{:>10.3f}{:>10.3f}  {}{}\n", stage.name, stage.seconds,
                        1e3 * stage.seconds / report.frames, stage.resource, count);
  }
  const Limit limit = limit_of(report);
  return text + fmt::format("the speed is limited by {}, on the {}, to about {:.0f} frames/s", limit.stage,
                            limit.resource, report.frames / limit.busy_seconds);
}

std::string stats_json(const media::Report& report) {
  using Json = nlohmann::ordered_json;
  Json stages = Json::array();
  for (const media::StageTime& stage : report.stages) {
    stages.push_back({{"name", stage.name},
                      {"resource", stage.resource},
                      {"seconds", stage.seconds},
                      {"parallelism", stage.parallelism}});
  }
  Json clips = Json::array();
  for (const auto& [name, start, end, frames, bytes] : report.clips)
    clips.push_back({{"name", name}, {"start", start}, {"end", end}, {"frames", frames}, {"bytes", bytes}});
  Json rungs = Json::array();
  for (const media::Report& rung : report.rungs) {
    rungs.push_back({{"width", rung.format.width},
                     {"height", rung.format.height},
                     {"bytes", rung.bytes},
                     {"kilobits_per_second", rung.kilobits_per_second()}});
  }
  const Psnr psnr = psnr_of(report);
  const Limit limit = limit_of(report);
  const Json json = {
      {"version", warpenc_version()},
      {"device", report.device},
      {"on_gpu", report.on_gpu},
      {"decoded_on_gpu", report.format.decoded_on_gpu},
      {"threads", report.threads},
      {"device_bytes", report.device_bytes},
      {"pinned_bytes", report.pinned_bytes},
      {"width", report.format.width},
      {"height", report.format.height},
      {"depth", report.format.depth},
      {"parts", report.parts},
      {"frames", report.frames},
      {"bytes", report.bytes},
      {"kilobits_per_second", report.kilobits_per_second()},
      {"whole_seconds", report.whole_seconds},
      {"encode_seconds", report.encode_seconds},
      {"frames_per_second", report.frames / report.encode_seconds},
      {"psnr", {{"y", psnr.y}, {"u", psnr.u}, {"v", psnr.v}, {"weighted", psnr.weighted()}}},
      {"rungs", rungs},
      {"clips", clips},
      {"stages", stages},
      {"limit",
       {{"stage", limit.stage},
        {"resource", limit.resource},
        {"frames_per_second", report.frames / limit.busy_seconds}}},
  };
  // A file's name need not be UTF-8.
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpenc::cli
