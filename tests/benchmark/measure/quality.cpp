#include "tests/benchmark/measure/quality.h"

#include <algorithm>
#include <stdexcept>

#include "tests/benchmark/measure/libav.h"
#include "tests/benchmark/measure/metrics.h"
#include "tests/xvid/decoder.h"

extern "C" {
#include <libavutil/cpu.h>
}

namespace warpenc::bench {
namespace {

constexpr const char* kDecode = "decode the stream";

// Called in display order, with each picture and the packet that it came from.
using Show = std::function<void(const Picture&, const CodedFrame&)>;

Picture view(const AVFrame& frame) {
  const int depth = frame.format == AV_PIX_FMT_YUV420P10LE ? 10 : 8;
  return {Plane{frame.data[0], frame.linesize[0], frame.width, frame.height, depth},
          Plane{frame.data[1], frame.linesize[1], frame.width / 2, frame.height / 2, depth},
          Plane{frame.data[2], frame.linesize[2], frame.width / 2, frame.height / 2, depth}};
}

void decode_with_ffmpeg(const Stream& stream, int threads, const Show& show) {
  const CodedFrame& first = stream.packets.at(0);
  const bool mpeg4 = first.data.at(2) == 1;  // H.264's first start code is longer.
  // Its assembly takes short cuts in MPEG-4's rounding. The switch is the process's, so like streams are decoded
  // together.
  av_force_cpu_flags(mpeg4 && first.reconstruction_hash != 0 ? 0 : -1);
  const AVCodec* codec = avcodec_find_decoder(mpeg4 ? AV_CODEC_ID_MPEG4 : AV_CODEC_ID_H264);
  const auto context = own(avcodec_alloc_context3(codec), avcodec_free_context);
  const auto packet = own(av_packet_alloc(), av_packet_free);
  const auto frame = own(av_frame_alloc(), av_frame_free);
  context->thread_count = threads;
  context->err_recognition = AV_EF_EXPLODE;  // Concealed damage would pass for lower quality.
  check(avcodec_open2(context.get(), codec, nullptr), kDecode);

  const auto send = [&](const AVPacket* input) {
    int status = avcodec_send_packet(context.get(), input);
    while (status >= 0 && (status = avcodec_receive_frame(context.get(), frame.get())) >= 0) {
      show(view(*frame), stream.packets.at(frame->pts));
    }
    if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) check(status, kDecode);
  };
  for (const CodedFrame& coded : stream.packets) {
    check(av_new_packet(packet.get(), static_cast<int>(coded.data.size())), kDecode);
    std::copy(coded.data.begin(), coded.data.end(), packet->data);
    packet->pts = &coded - stream.packets.data();
    send(packet.get());
    av_packet_unref(packet.get());
  }
  send(nullptr);
}

void decode_with_xvid(const Clip& master, const Stream& stream, const Show& show) {
  int index = 0;
  xvid::Decoder decoder(master.width, master.height, [&](const std::vector<uint8_t>& samples) {
    const auto coded = std::ranges::find(stream.packets, index++, &CodedFrame::frame);
    if (coded == stream.packets.end()) throw std::runtime_error("Xvid decoded more frames than there are");
    show(packed_picture(master, samples.data()), *coded);
  });
  for (const CodedFrame& coded : stream.packets) decoder.decode(coded.data);
  decoder.flush();
}

void check_picture(const Clip& master, int index, const Picture& picture, const CodedFrame& coded) {
  const std::string name = "frame " + std::to_string(index) + " (" + coded.type + ")";
  if (coded.frame != index || picture[0].width != master.width || picture[0].height != master.height) {
    throw std::runtime_error(name + " is missing from FFmpeg's decode, or has the wrong size");
  }
  if (coded.reconstruction_hash != 0 && coded.reconstruction_hash != hash_picture(picture)) {
    throw std::runtime_error("FFmpeg's decode differs from the reconstruction in " + name);
  }
}

}  // namespace

Quality measure_quality(const Clip& master, const Stream& stream, int decoder_threads, Judge judge) {
  Quality quality;
  std::array<double, 3> error_sums{};
  double ssim_sum = 0;
  const Show score = [&](const Picture& picture, const CodedFrame& coded) {
    const int index = static_cast<int>(quality.frames.size());
    check_picture(master, index, picture, coded);
    std::array<double, 3> plane_psnr{};
    for (int component = 0; component < 3; ++component) {
      const Plane source = master.plane(index, component);
      const double error =
          static_cast<double>(squared_error(source, picture[component])) / source.width / source.height;
      error_sums[component] += error;
      plane_psnr[component] = psnr(error, master.depth);
    }
    const double luma_ssim = ssim(master.plane(index, 0), picture[0]);
    ssim_sum += luma_ssim;
    quality.bytes += coded.data.size();
    quality.frames.push_back({coded.type, coded.data.size(), combined_psnr(plane_psnr), ssim_decibels(luma_ssim)});
  };
  if (judge == Judge::kXvid) {
    decode_with_xvid(master, stream, score);
  } else {
    decode_with_ffmpeg(stream, decoder_threads, score);
  }
  if (quality.frames.size() != master.frames.size()) {
    throw std::runtime_error("the decoder gave " + std::to_string(quality.frames.size()) + " frames of " +
                             std::to_string(master.count()));
  }
  for (int component = 0; component < 3; ++component) {
    quality.plane_psnr[component] = psnr(error_sums[component] / master.count(), master.depth);
  }
  quality.exact = std::ranges::max(error_sums) == 0;
  quality.psnr = combined_psnr(quality.plane_psnr);
  quality.ssim = ssim_decibels(ssim_sum / master.count());
  return quality;
}

}  // namespace warpenc::bench
