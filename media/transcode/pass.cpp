#include "media/transcode/pass.h"

#include <algorithm>

#include "media/transcode/encoding.h"
#include "media/transcode/parts.h"
#include "media/write/ladder_files.h"
#include "media/write/muxer.h"
#include "media/write/yuv_dump.h"

namespace warpenc::media {
namespace {

// Roughly. Without a bitrate, a pixel is taken to need what it had in the input, up to what cameras give it.
double expected_bytes(const Job& job, Source& source, const VideoFormat& format) {
  constexpr double kMostBitsAPixel = 0.25;
  const auto pixels_a_second = [](const VideoFormat& video) { return av_q2d(video.fps) * video.width * video.height; };
  const double bits_a_pixel =
      static_cast<double>(source.demuxer()->context().bit_rate) / pixels_a_second(source.format());
  const double given = 1000 * std::stod(job.setting("bitrate"));
  const double bitrate = given > 0 ? given : std::min(bits_a_pixel, kMostBitsAPixel) * pixels_a_second(format);
  return bitrate / 8 * static_cast<double>(format.estimated_frames) / av_q2d(format.fps);
}

}  // namespace

Outputs::Outputs(const Job& job) : video(job.output, job.overwrite) {
  if (job.container->is_ladder()) add_ladder_folder(*job.container, video);
  if (!job.dump_yuv.empty()) yuv.emplace(job.dump_yuv, job.overwrite);
}

Report run_pass(const Job& job, Source& source, Outputs& outputs, Listener& listener) {
  const VideoFormat format = output_format(job, source.format());
  const bool is_audited = !outputs.video.is_stream();
  std::optional<Encoder> encoder = open_encoder(job, source.format(), job.devices[0], is_audited, listener);
  Audit audit(*encoder);
  Muxer muxer(outputs.video, *job.container, format, encoder->info(), listener);
  if (Demuxer* demuxer = source.demuxer()) muxer.add_tracks(*demuxer, job.input, job.audio);
  const std::vector<int64_t> cuts = plan_cuts(job, source, listener);
  if (!cuts.empty()) muxer.expect(format.estimated_frames, expected_bytes(job, source, format));
  muxer.start();
  std::optional<YuvDump> dump;
  if (outputs.yuv) dump.emplace(*outputs.yuv, format.picture_bytes());

  Report report(format, encoder->info());
  StageTime write_time{"write", kMainThread};
  const int64_t total = std::min(format.estimated_frames, job.input.frames);
  const Stopwatch watch;
  const auto write = [&](const warpenc_packet& packet) {
    const ScopedTimer timer(write_time.seconds);
    muxer.write(packet);
    if (is_audited) audit.add(packet);
    if (dump) dump->write(packet);
    report.count(packet);
    listener.progress({report.frames, total, watch.seconds(), report.kilobits_per_second()});
  };
  if (!cuts.empty()) {
    const auto encode_part = [&](DecodedSource& part, const std::string& device, const GoesOn& goes_on,
                                 const StreamSink& sink) {
      Encoder own = open_encoder(job, part.format(), device, is_audited, listener);
      return encode(
          job, part, own, goes_on, [&](const warpenc_packet& packet) { sink(0, packet); }, listener);
    };
    PartCoding coding{encode_part, {encoder->info().reorder_depth}, dump ? format.picture_bytes() : 0};
    coding.pixels = int64_t{format.width} * format.height;
    encoder.reset();
    encode_parts(
        job, source, cuts, coding, [&](size_t, const warpenc_packet& packet) { write(packet); }, listener, report);
  } else {
    report.count(encode(
        job, source, *encoder, [&](int64_t sent) { return sent < job.input.frames; }, write, listener));
    if (job.pass_text) report.pass_text = encoder->pass_text();
  }
  report.encode_seconds = watch.seconds();
  notice_damage(source, listener);
  muxer.finish(/*cut_tracks=*/report.frames == job.input.frames || job.input.duration || listener.wants_stop());
  if (is_audited) audit.correct(outputs.video.descriptor());
  if (outputs.yuv) outputs.yuv->close();
  report.stages.push_back(write_time);
  return report;
}

}  // namespace warpenc::media
