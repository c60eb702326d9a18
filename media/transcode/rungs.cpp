#include "media/transcode/rungs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "common/atomic_file.h"
#include "media/base/errors.h"
#include "media/files/file_names.h"
#include "media/transcode/encoding.h"
#include "media/write/ladder_files.h"

namespace warpenc::media {
namespace {

constexpr int64_t kUsualSegment = int64_t{4} * AV_TIME_BASE;
constexpr std::array kUsualLines{2160, 1440, 1080, 720, 480, 360, 240};
constexpr double kLeastStep = 0.85;  // A rung that is nearer to the one above adds nothing.

// Of 1080p at 30 frames a second. The bits that a picture needs grow more slowly than its area or its rate.
constexpr double kKilobitsAt1080p = 5000;
constexpr double kAreaPower = 0.75;
constexpr double kRatePower = 0.6;
constexpr double kLeastRungKilobits = 16;
constexpr double kPeakToMean = 1.5;
constexpr double kBufferSeconds = 2;

std::string kilobits_text(double kilobits) { return fmt::format("{:.0f}k", std::max(std::floor(kilobits), 1.0)); }

// 0 where it is unset.
double given_kilobits(const Job& job, const char* key) { return std::stod(job.given(key, "0")); }

// The height of the smallest 16:9 picture that holds it, either way up.
int lines_of(Size size) {
  const auto [shorter, longer] = std::minmax(size.width, size.height);
  return std::max(shorter, longer * 9 / 16);
}

Size size_at(int lines, Size whole) {
  if (lines == lines_of(whole)) return whole;
  const auto side = [&](int length) { return 2 * std::max<int>(av_rescale(length, lines, 2 * lines_of(whole)), 1); };
  return {side(whole.width), side(whole.height)};
}

double usual_kilobits(Size size, AVRational fps) {
  return kKilobitsAt1080p * std::pow(size.width / 1920.0 * size.height / 1080, kAreaPower) *
         std::pow(av_q2d(fps) / 30, kRatePower);
}

// The lowest is only for a source that would else have fewer than three.
std::vector<Rung> usual_rungs(int most_lines) {
  std::vector<Rung> rungs{{std::min(most_lines, kUsualLines[0])}};
  for (const int lines : kUsualLines) {
    if (lines <= kLeastStep * rungs[0].lines && (lines > kUsualLines.back() || rungs.size() < 3))
      rungs.push_back({lines});
  }
  return rungs;
}

// Of those that are too large, the nearest takes the source's size, unless another is near that.
std::vector<Rung> without_upscaling(std::vector<Rung> rungs, int most_lines, Listener& listener) {
  std::ranges::stable_sort(rungs, std::greater(),
                           [](const Rung& rung) { return std::pair(rung.lines, rung.kilobits); });
  while (rungs[0].lines > most_lines) {
    const bool is_spare = rungs.size() > 1 && rungs[1].lines > kLeastStep * most_lines;
    listener.notice(fmt::format("the video has only {} lines, so the rung of {} {}", most_lines, rungs[0].lines,
                                is_spare ? "is left out" : "gets that many"));
    if (is_spare) {
      rungs.erase(rungs.begin());
    } else {
      rungs[0].lines = most_lines;
    }
  }
  return rungs;
}

// The job's rates are those of the top rung, which has `top` for its own. The others keep its proportions.
void set_rates(const Job& job, double top, double kilobits, PlannedRung& rung) {
  const bool has_crf = job.settings.contains("crf");
  const double peak = given_kilobits(job, "vbv-maxrate");
  const double buffer = given_kilobits(job, "vbv-bufsize");
  rung.bitrate = has_crf ? 0 : kilobits;
  rung.max_bitrate = peak > 0 ? peak * kilobits / top : has_crf ? kilobits : kPeakToMean * kilobits;
  rung.buffer = buffer > 0 ? buffer * kilobits / top : kBufferSeconds * rung.max_bitrate;
  if (!has_crf) rung.job.settings["bitrate"] = kilobits_text(rung.bitrate);
  rung.job.settings["vbv-maxrate"] = kilobits_text(rung.max_bitrate);
  rung.job.settings["vbv-bufsize"] = kilobits_text(rung.buffer);
}

double top_kilobits(const Job& job, const Rung& top, double usual) {
  const double bitrate = given_kilobits(job, "bitrate");
  const double peak = given_kilobits(job, "vbv-maxrate");
  if (top.kilobits > 0 && bitrate > 0) throw UsageError("the top rung has a bitrate of its own: drop that, or bitrate");
  if (top.kilobits > 0 || bitrate > 0) return std::max(top.kilobits, bitrate);
  if (peak > 0) return job.settings.contains("crf") ? peak : peak / kPeakToMean;
  return std::max(usual, kLeastRungKilobits);
}

// The library refuses a rate that can only have been meant in bits, unless it ends in "k" as ours do.
void check_typed_rates(const Job& job, const VideoFormat& top) {
  for (const char* key : {"bitrate", "vbv-maxrate", "vbv-bufsize"}) {
    if (given_kilobits(job, key) == 0) continue;
    Settings alone{{"vbv-maxrate", "2000000k"}, {key, job.given(key)}};
    describe_input(top, alone);
    try {
      alone.check();
    } catch (const Error& error) {
      throw std::runtime_error(fmt::format("cannot encode this {}x{} video: {}", top.width, top.height, error.what()));
    }
  }
}

void plan_keyframes(const Job& job, AVRational fps, LadderPlan& plan) {
  constexpr int64_t kLongest = 1 << 28;
  const int64_t wanted = std::clamp<int64_t>(
      av_rescale_q(job.segment_length.value_or(kUsualSegment), kMicroseconds, av_inv_q(fps)), 1, kLongest);
  plan.keyint =
      job.settings.contains("keyint") ? std::min<int64_t>(std::stoll(job.setting_alone("keyint")), wanted) : wanted;
  plan.segment_frames = (wanted + plan.keyint / 2) / plan.keyint * plan.keyint;
}

}  // namespace

void check_ladder_choices(const Job& job) {
  const Container& container = *job.container;
  if (!container.is_ladder()) {
    if (job.rungs.empty() && !job.segment_length) return;
    throw UsageError(fmt::format("rungs and segments are for HLS and DASH, and '{}' is {}: end it in .m3u8 or .mpd",
                                 job.output, container.title));
  }
  const auto refuse = [&](const std::string& what, const char* cause) {
    throw UsageError(fmt::format("{} cannot have {}: {}", container.title, what, cause));
  };
  if (names_a_stream(job.output)) refuse("a pipe or a device as its output", "it is a folder of files");
  if (job.codec() != "h264") refuse("the codec " + job.codec(), "its players need h264");
  if (job.target_size > 0) refuse("a target size", "give the rungs' bitrates");
  if (!job.dump_yuv.empty()) refuse("dump-yuv", "it has several sizes");
  if (job.is_lossless()) refuse("lossless video", "each rung keeps to a buffer, so use a crf from 1");
  if (job.settings.contains("qp")) refuse("qp", "each rung keeps to a buffer, so use crf");
  if (job.given("pass", "0") != "0") refuse("pass", "it is made in one");
  if (job.settings.contains("min-keyint")) refuse("min-keyint", "all rungs have their keyframes at the same frames");
  if (job.setting_alone("intra-refresh") == "on") refuse("intra-refresh", "each segment starts with a keyframe");
  if (job.settings.contains("crf") && given_kilobits(job, "bitrate") > 0) refuse("both crf and bitrate", "drop one");
  const std::string beside_input = resolved(job.input.path).parent_path();
  if (identity_of(beside_input) == identity_of(ladder_folder_of(container, job.output)))
    throw UsageError(fmt::format("the input '{}' lies in the folder that the output replaces", job.input.path));
}

LadderPlan plan_ladder(const Job& job, const VideoFormat& source, Listener& listener) {
  const VideoFormat format = output_format(job, source);
  const Size whole{format.width, format.height};
  check_typed_rates(job, format);
  const std::vector<Rung> rungs =
      job.rungs.empty() ? usual_rungs(lines_of(whole)) : without_upscaling(job.rungs, lines_of(whole), listener);
  LadderPlan plan;
  plan_keyframes(job, format.fps, plan);

  const auto usual = [&](const Rung& rung) { return usual_kilobits(size_at(rung.lines, whole), format.fps); };
  const double top = top_kilobits(job, rungs[0], usual(rungs[0]));
  double share_of_usual = top / usual(rungs[0]);  // A rung with no bitrate follows the one above.
  std::map<int, int> namesakes;
  for (const Rung& rung : rungs) {
    if (rung.kilobits > 0) share_of_usual = rung.kilobits / usual(rung);
    const int number = ++namesakes[rung.lines];
    PlannedRung& planned = plan.rungs.emplace_back();
    planned.name = number == 1 ? fmt::format("{}p", rung.lines) : fmt::format("{}p-{}", rung.lines, number);
    planned.job = job;
    if (rung.lines < lines_of(whole)) planned.job.scale = size_at(rung.lines, whole);
    set_rates(job, top, std::round(std::max(share_of_usual * usual(rung), 1.0)), planned);
    // Keyframes are forced before one is due, and a change of scene between them gets a plain I-frame.
    planned.job.settings["keyint"] = std::to_string(plan.keyint == 1 ? 1 : 2 * plan.keyint);
    planned.job.settings["min-keyint"] = std::to_string(plan.keyint + 1);
  }
  return plan;
}

// A part may leave its buffer empty, while the next counts on a full one. So each gets half: any stretch that crosses a
// cut then takes no more than the whole, if the parts within it take no more than flows in. For that, each pays back
// the half that it starts with, by a lower peak.
bool allow_for_parts(const std::vector<int64_t>& cuts, const VideoFormat& source, LadderPlan& plan) {
  constexpr double kLeastPeakShare = 0.9;
  std::vector<int64_t> lengths(cuts.size());  // The last part has none after it to pay for.
  std::adjacent_difference(cuts.begin(), cuts.end(), lengths.begin());
  const double least_seconds = static_cast<double>(std::ranges::min(lengths)) / av_q2d(source.fps);
  const auto peak_of = [&](const PlannedRung& rung) { return rung.max_bitrate - rung.buffer / 2 / least_seconds; };
  const auto allows = [&](const PlannedRung& rung) {
    const Job& job = rung.job;
    return peak_of(rung) >= std::max(rung.bitrate, kLeastPeakShare * rung.max_bitrate) &&
           job.setting("nal-hrd") == "none" && job.setting("filler") == "off" && !job.settings.contains("vbv-init");
  };
  if (!std::ranges::all_of(plan.rungs, allows)) return false;
  for (PlannedRung& rung : plan.rungs) {
    rung.job.settings["level"] = level_of(rung.job, source);  // That of the whole buffer.
    rung.job.settings["vbv-maxrate"] = kilobits_text(peak_of(rung));
    rung.job.settings["vbv-bufsize"] = kilobits_text(rung.buffer / 2);
  }
  return true;
}

}  // namespace warpenc::media
