#include "media/transcode/ladder.h"

#include <algorithm>
#include <cmath>

#include "media/base/errors.h"
#include "media/convert/uploader.h"
#include "media/read/nvdec.h"
#include "media/transcode/encoding.h"
#include "media/transcode/parts.h"
#include "media/transcode/rungs.h"
#include "media/write/ladder_muxer.h"

namespace warpenc::media {
namespace {

std::vector<Encoder> open_encoders(const LadderPlan& plan, const VideoFormat& source, const std::string& device,
                                   Listener& listener) {
  std::vector<Encoder> encoders;
  encoders.reserve(plan.rungs.size());
  for (const PlannedRung& rung : plan.rungs)
    encoders.push_back(open_encoder(rung.job, source, device, /*is_audited=*/true, listener));
  return encoders;
}

Costs encode_rungs(DecodedSource& source, const std::string& device, std::vector<Encoder>& encoders, int64_t keyint,
                   const GoesOn& goes_on, const StreamSink& sink, Listener& listener) {
  const auto drain = [&] {
    for (size_t rung = 0; rung < encoders.size(); ++rung) {
      while (const auto packet = encoders[rung].receive()) {
        sink(rung, *packet);
        if (listener.wants_stop()) throw Stopped();
      }
    }
    if (listener.wants_stop()) throw Stopped();
  };
  const bool on_gpu = encoders[0].info().on_gpu != 0;
  Uploader uploader(on_gpu && encoders.size() > 1 ? decoding_device(device) : nullptr);
  source.feed_frames(on_gpu, goes_on, [&](warpenc_frame frame) {
    frame = uploader.upload(frame);
    frame.force_keyframe = frame.pts % keyint == 0;
    for (Encoder& encoder : encoders) encoder.send(frame);
    drain();
  });
  for (Encoder& encoder : encoders) encoder.flush();
  drain();
  Costs costs{source.stage_times()};
  for (const Encoder& encoder : encoders) costs.add_encoder(encoder);
  return costs;
}

// What plans and reads the parts: they are cut at the ladder's keyframes, and the buffers are seen to apart.
Job job_for_parts(Job job, const LadderPlan& plan) {
  job.settings = {{"keyint", std::to_string(plan.keyint)}};
  return job;
}

RungStream stream_of(const PlannedRung& rung, const VideoFormat& source, const Encoder& encoder) {
  RungStream stream{rung.name, output_format(rung.job, source), encoder.info(), std::make_shared<Audit>(encoder)};
  stream.info.max_bitrate = std::llround(1000 * rung.max_bitrate);
  stream.info.buffer_size = std::llround(1000 * rung.buffer);
  return stream;
}

}  // namespace

Report write_ladder(const Job& job, OutputFile& index, Listener& listener) {
  std::ranges::for_each(job.devices, decoding_device);  // Before any encoder is open.
  DecodedSource source(job, listener);
  LadderPlan plan = plan_ladder(job, source.format(), listener);
  const Job whole = job_for_parts(job, plan);
  std::vector<int64_t> cuts = plan_cuts(whole, source, listener);
  if (!cuts.empty() && !allow_for_parts(cuts, source.format(), plan)) cuts.clear();

  std::vector<Encoder> encoders = open_encoders(plan, source.format(), job.devices[0], listener);
  std::vector<RungStream> streams;
  streams.reserve(encoders.size());
  for (const Encoder& encoder : encoders)
    streams.push_back(stream_of(plan.rungs[streams.size()], source.format(), encoder));
  LadderMuxer muxer(index, *job.container, streams, plan.segment_frames, *source.demuxer(),
                    {length_of(job.input, source.format().fps), job.audio}, listener);
  Report report(streams[0].format, streams[0].info);
  for (const RungStream& stream : streams) report.rungs.emplace_back(stream.format, stream.info);
  StageTime write_time{"write", kMainThread};
  const int64_t total = std::min(source.format().estimated_frames, job.input.frames);
  const Stopwatch watch;
  const auto write = [&](size_t rung, const warpenc_packet& packet) {
    const ScopedTimer timer(write_time.seconds);
    muxer.write(rung, packet);
    report.rungs[rung].count(packet);
    if (rung > 0) return;
    report.count(packet);
    listener.progress({report.frames, total, watch.seconds(), report.kilobits_per_second()});
  };
  if (cuts.empty()) {
    report.count(encode_rungs(
        source, job.devices[0], encoders, plan.keyint, [&](int64_t sent) { return sent < job.input.frames; }, write,
        listener));
  } else {
    PartCoding coding;
    coding.encode = [&](DecodedSource& part, const std::string& device, const GoesOn& goes_on, const StreamSink& sink) {
      std::vector<Encoder> own = open_encoders(plan, part.format(), device, listener);
      return encode_rungs(part, device, own, plan.keyint, goes_on, sink, listener);
    };
    for (const RungStream& stream : streams) {
      coding.reorder_depths.push_back(stream.info.reorder_depth);
      coding.pixels += int64_t{stream.format.width} * stream.format.height;
    }
    encoders.clear();
    encode_parts(whole, source, cuts, coding, write, listener, report);
  }
  if (listener.wants_stop()) throw Stopped();
  report.encode_seconds = watch.seconds();
  notice_damage(source, listener);
  muxer.finish(/*cut_tracks=*/report.frames == job.input.frames || job.input.duration);
  report.stages.push_back(write_time);
  return report;
}

}  // namespace warpenc::media
