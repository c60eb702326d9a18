#include "media/transcode/pass.h"

#include <fmt/core.h>

#include <algorithm>

#include "media/transcode/encoding.h"
#include "media/transcode/parts.h"
#include "media/write/muxer.h"
#include "media/write/yuv_dump.h"

namespace warpenc::cli {

Outputs::Outputs(const Options& options) : video(options.output, options.overwrite) {
  if (!options.dump_yuv.empty()) yuv.emplace(options.dump_yuv, options.overwrite);
  if (!options.stats_json.empty() && options.stats_json != kStandardStream) {
    json.emplace(options.stats_json, options.overwrite);
  }
}

Report run_pass(const Options& options, Source& source, Outputs& outputs, Console& console) {
  const VideoFormat format = output_format(options, source.format());
  std::optional<Encoder> encoder = open_encoder(options, source.format(), options.devices[0], console);
  Muxer muxer(outputs.video, *options.container, format, encoder->info(), console);
  if (Demuxer* demuxer = source.demuxer()) muxer.add_tracks(*demuxer, options);
  muxer.start();
  std::optional<YuvDump> dump;
  if (outputs.yuv) dump.emplace(*outputs.yuv, format.width, format.height);

  Report report(format, encoder->info());
  StageTime write_time{"write", kMainThread};
  const int64_t total = std::min(format.estimated_frames, options.frames);
  const Stopwatch watch;
  const auto write = [&](const warpenc_packet& packet) {
    const ScopedTimer timer(write_time.seconds);
    muxer.write(packet);
    if (dump) dump->write(packet);
    report.count(packet);
    console.progress(report.frames, total, watch.seconds(), report.kilobits_per_second());
  };
  if (const std::vector<int64_t> cuts = plan_cuts(options, source); !cuts.empty()) {
    const int reorder_depth = encoder->info().reorder_depth;
    encoder.reset();
    report.parts = static_cast<int>(cuts.size()) + 1;
    report.stages = encode_parts(options, source, cuts, reorder_depth, write, console);
  } else {
    report.stages = encode(
        source, *encoder, [&](int64_t sent) { return sent < options.frames && !interrupted(); }, write);
    if (options.pass_text) report.pass_text = encoder->pass_text();
  }
  report.encode_seconds = watch.seconds();
  if (const int64_t damaged = source.damaged_frames(); damaged > 0) {
    console.notice(fmt::format("{} is damaged: {} of its frames had errors", source.demuxer()->name(), damaged));
  }
  muxer.finish(/*cut_tracks=*/report.frames == options.frames || options.duration || interrupted());
  if (outputs.yuv) outputs.yuv->close();
  report.stages.push_back(write_time);
  return report;
}

}  // namespace warpenc::cli
