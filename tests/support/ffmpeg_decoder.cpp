#include "tests/support/ffmpeg_decoder.h"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

extern "C" {
#include <libavutil/cpu.h>
#include <libavutil/motion_vector.h>
#include <libavutil/video_enc_params.h>
}

namespace warpenc::test {
namespace {

// Each decoder runs on its caller's thread.
thread_local std::string complaints;

void keep_complaint(void* /*source*/, int level, const char* format, va_list arguments) {
  if (level > AV_LOG_WARNING) return;
  // Of a limit of its own: it keeps the reference lists of only 32 slices. Ours all have the same lists.
  if (std::string_view(format).starts_with("Possibly too many slices")) return;
  std::array<char, 512> line{};
  std::vsnprintf(line.data(), line.size(), format, arguments);
  complaints += line.data();
}

void check(int status) {
  if (status >= 0 && complaints.empty()) return;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
  if (status < 0) av_strerror(status, reason.data(), reason.size());
  throw std::runtime_error("FFmpeg: " + std::exchange(complaints, {}) + reason.data());
}

template <typename T, void (*Free)(T**)>
std::unique_ptr<T, void (*)(T*)> own(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return {pointer, [](T* owned) { Free(&owned); }};
}

int spread_of_qps(const AVFrame& frame) {
  const AVFrameSideData* side_data = av_frame_get_side_data(&frame, AV_FRAME_DATA_VIDEO_ENC_PARAMS);
  if (side_data == nullptr) return 0;
  auto* parameters = reinterpret_cast<AVVideoEncParams*>(side_data->data);
  std::vector<int> qps(parameters->nb_blocks);
  for (unsigned i = 0; i < qps.size(); ++i) qps[i] = av_video_enc_params_block(parameters, i)->delta_qp;
  return std::ranges::max(qps) - std::ranges::min(qps);
}

}  // namespace

void FfmpegDecoder::open(AVCodecID codec) {
  context_ = own<AVCodecContext, avcodec_free_context>(avcodec_alloc_context3(avcodec_find_decoder(codec)));
  context_->codec_tag = codec_tag_;
  if (mode_ == Mode::kAsXvid) context_->idct_algo = FF_IDCT_XVID;
  av_log_set_callback(keep_complaint);
  context_->thread_count = 1;
  context_->err_recognition = AV_EF_EXPLODE | AV_EF_BITSTREAM | AV_EF_BUFFER | AV_EF_COMPLIANT | AV_EF_CAREFUL;
  // Delays its output as the SPS says, rather than guessing from the pictures.
  context_->strict_std_compliance = FF_COMPLIANCE_STRICT;
  context_->export_side_data = AV_CODEC_EXPORT_DATA_VIDEO_ENC_PARAMS | AV_CODEC_EXPORT_DATA_MVS;
  check(avcodec_open2(context_.get(), nullptr, nullptr));
}

std::vector<Picture> FfmpegDecoder::decode(std::span<const uint8_t> access_unit) {
  if (!context_)
    open(access_unit[2] == 1 ? AV_CODEC_ID_MPEG4 : AV_CODEC_ID_H264);  // H.264's first start code is longer.
  // The short cuts are in its assembly. Its bitexact flag would also change how it dequantises.
  av_force_cpu_flags(mode_ != Mode::kDefault && context_->codec_id == AV_CODEC_ID_MPEG4 ? 0 : -1);
  const auto packet = own<AVPacket, av_packet_free>(av_packet_alloc());
  check(av_new_packet(packet.get(), static_cast<int>(access_unit.size())));
  std::ranges::copy(access_unit, packet->data);
  return exchange(packet.get());
}

std::vector<Picture> FfmpegDecoder::flush() { return context_ ? exchange(nullptr) : std::vector<Picture>(); }

std::vector<Picture> FfmpegDecoder::decode_all(std::span<const Packet> packets) {
  std::vector<Picture> pictures;
  for (const Packet& packet : packets) {
    try {
      std::ranges::move(decode(packet.bytes), std::back_inserter(pictures));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error("frame " + std::to_string(packet.frame_index) + ", " + error.what());
    }
  }
  std::ranges::move(flush(), std::back_inserter(pictures));
  return pictures;
}

std::vector<Picture> FfmpegDecoder::exchange(const AVPacket* packet) {
  check(avcodec_send_packet(context_.get(), packet));
  const auto frame = own<AVFrame, av_frame_free>(av_frame_alloc());
  std::vector<Picture> pictures;
  while (true) {
    const int status = avcodec_receive_frame(context_.get(), frame.get());
    if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) break;
    check(status);
    if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) check(AVERROR_INVALIDDATA);
    qp_spread_ = std::max(qp_spread_, spread_of_qps(*frame));
    measure_vectors(*frame);
    const int depth = frame->format == AV_PIX_FMT_YUV420P10LE ? 10 : 8;
    pictures.push_back(copy_picture(frame->width, frame->height, frame->data, frame->linesize, depth));
  }
  check(0);
  return pictures;
}

void FfmpegDecoder::measure_vectors(const AVFrame& frame) {
  const AVFrameSideData* side_data = av_frame_get_side_data(&frame, AV_FRAME_DATA_MOTION_VECTORS);
  if (side_data == nullptr) return;
  // A level's range has one more step below zero than above it.
  const auto reach = [](int vector) { return vector < 0 ? -vector - 1 : vector; };
  const auto* vectors = reinterpret_cast<const AVMotionVector*>(side_data->data);
  const int mb_width = (frame.width + 15) / 16;
  std::vector<int> pairs(1 + mb_width * ((frame.height + 15) / 16));
  for (const AVMotionVector& vector : std::span(vectors, side_data->size / sizeof *vectors)) {
    vectors_.longest_horizontal = std::ranges::max(vectors_.longest_horizontal, vector.motion_x, {}, reach);
    vectors_.longest_vertical = std::ranges::max(vectors_.longest_vertical, vector.motion_y, {}, reach);
    const int mb = vector.dst_y / 16 * mb_width + vector.dst_x / 16;
    ++pairs.at(mb);
    ++pairs.at(mb + 1);
  }
  vectors_.most_in_two_macroblocks = std::max(vectors_.most_in_two_macroblocks, std::ranges::max(pairs));
}

testing::AssertionResult decodes_exactly(const Stream& stream) {
  std::vector<Picture> decoded;
  try {
    decoded = FfmpegDecoder().decode_all(stream.packets);
  } catch (const std::runtime_error& error) {
    return testing::AssertionFailure() << error.what();
  }
  if (decoded.size() != stream.packets.size() || decoded.size() != stream.reconstructions.size()) {
    return testing::AssertionFailure() << stream.packets.size() << " packets gave " << decoded.size()
                                       << " pictures and " << stream.reconstructions.size() << " reconstructions";
  }
  for (const Packet& packet : stream.packets) {
    const auto result = same_picture(decoded.at(packet.frame_index), stream.reconstructions.at(packet.frame_index));
    if (result) continue;
    return testing::AssertionFailure() << "FFmpeg against the reconstruction: frame " << packet.frame_index << " ("
                                       << "IPB"[packet.type] << "), " << result.message();
  }
  return testing::AssertionSuccess();
}

}  // namespace warpenc::test
