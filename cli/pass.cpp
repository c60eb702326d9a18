#include "cli/pass.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "cli/muxer.h"
#include "cli/usage_error.h"
#include "cli/yuv_dump.h"

namespace warpenc::cli {
namespace {

// The library has one status for a bad choice and for a picture that is too large. Only the first fails at any size.
bool are_choices_bad(Settings& settings) {
  try {
    const Encoder trial(settings.set("width", 16).set("height", 16).set_log({}));
    return false;
  } catch (const Error& error) {
    return error.status() == WARPENC_ERROR_SETTING;
  }
}

Encoder open_encoder(Settings& settings, const VideoFormat& format, Console& console) {
  settings.set_log([&console](warpenc_log_level, const char* message) { console.notice(message); });
  bool described = false;
  try {
    describe_input(format, settings);
    described = true;
    return Encoder(settings);
  } catch (const Error& error) {
    if (error.status() != WARPENC_ERROR_SETTING) throw;
    if (described && are_choices_bad(settings)) throw UsageError(error.what());
    throw std::runtime_error(
        fmt::format("cannot encode this {}x{} video: {}", format.width, format.height, error.what()));
  }
}

}  // namespace

Outputs::Outputs(const Options& options) : video(options.output, options.overwrite) {
  if (!options.dump_yuv.empty()) yuv.emplace(options.dump_yuv, options.overwrite);
  if (!options.stats_json.empty() && options.stats_json != kStandardStream) {
    json.emplace(options.stats_json, options.overwrite);
  }
}

Report run_pass(Options& options, Source& source, Outputs& outputs, Console& console) {
  const VideoFormat& format = source.format();
  Encoder encoder = open_encoder(options.settings, format, console);
  Muxer muxer(outputs.video, *options.container, format, encoder.info(), console);
  if (Demuxer* demuxer = source.demuxer()) muxer.copy_tracks(*demuxer, options.audio);
  muxer.start();
  std::optional<YuvDump> dump;
  if (outputs.yuv) dump.emplace(*outputs.yuv, format.width, format.height);

  Report report(format, encoder.info());
  StageTime write_time{"write", kMainThread};
  const int64_t total = std::min(format.estimated_frames, options.frames);
  const Stopwatch watch;
  const auto write_ready_packets = [&] {
    while (const auto packet = encoder.receive()) {
      const ScopedTimer timer(write_time.seconds);
      muxer.write(*packet);
      if (dump) dump->write(*packet);
      report.count(*packet);
      console.progress(report.frames, total, watch.seconds(), report.kilobits_per_second());
    }
  };
  const int64_t sent = source.feed(encoder, options.frames, write_ready_packets);
  encoder.flush();
  write_ready_packets();
  report.encode_seconds = watch.seconds();
  muxer.finish(/*cut_audio=*/sent == options.frames);
  if (outputs.yuv) outputs.yuv->close();

  report.stages = source.stage_times();
  for (const warpenc_stage_time& stage : encoder.stage_times()) {
    report.stages.push_back({stage.name, stage.resource, stage.seconds, stage.parallelism});
  }
  report.stages.push_back(write_time);
  return report;
}

}  // namespace warpenc::cli
