#include "tests/unit/macroblock_decoder.h"

#include <algorithm>
#include <memory>
#include <stdexcept>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/video_enc_params.h>
}

namespace warpenc::test {
namespace {

template <class T>
auto own(T* object, void (*release)(T**)) {
  const auto deleter = [release](T* owned) { release(&owned); };
  return std::unique_ptr<T, decltype(deleter)>(object, deleter);
}

void require(bool condition, const char* failure) {
  if (!condition) throw std::runtime_error(failure);
}

DecodedMacroblocks macroblocks_of(const AVFrame& frame) {
  require(frame.decode_error_flags == 0, "libavcodec concealed an error");
  const AVFrameSideData* side_data = av_frame_get_side_data(&frame, AV_FRAME_DATA_VIDEO_ENC_PARAMS);
  require(side_data != nullptr, "libavcodec gave no QPs");
  auto* params = reinterpret_cast<AVVideoEncParams*>(side_data->data);
  DecodedMacroblocks picture;
  for (unsigned i = 0; i < params->nb_blocks; ++i) {
    const AVVideoBlockParams& block = *av_video_enc_params_block(params, i);
    picture.qps.push_back(params->qp + block.delta_qp);
    for (int plane = 0; plane < 3; ++plane) {
      const int shift = plane == 0 ? 0 : 1;
      for (int y = 0; y < 16 >> shift; ++y) {
        const uint8_t* row = frame.data[plane] + ((block.src_y >> shift) + y) * frame.linesize[plane];
        picture.samples.insert(picture.samples.end(), row + (block.src_x >> shift),
                               row + ((block.src_x + 16) >> shift));
      }
    }
  }
  return picture;
}

}  // namespace

std::vector<DecodedMacroblocks> decode_macroblocks(const std::vector<std::vector<uint8_t>>& access_units) {
  const AVCodec* codec = avcodec_find_decoder(AV_CODEC_ID_H264);
  const auto context = own(avcodec_alloc_context3(codec), avcodec_free_context);
  context->err_recognition = AV_EF_EXPLODE | AV_EF_BITSTREAM | AV_EF_BUFFER | AV_EF_COMPLIANT | AV_EF_AGGRESSIVE;
  context->export_side_data = AV_CODEC_EXPORT_DATA_VIDEO_ENC_PARAMS;
  require(avcodec_open2(context.get(), codec, nullptr) == 0, "libavcodec has no H.264 decoder");

  std::vector<DecodedMacroblocks> pictures;
  const auto frame = own(av_frame_alloc(), av_frame_free);
  const auto send = [&](const AVPacket* packet) {
    require(avcodec_send_packet(context.get(), packet) == 0, "libavcodec refused an access unit");
    while (avcodec_receive_frame(context.get(), frame.get()) == 0) pictures.push_back(macroblocks_of(*frame));
  };
  for (const std::vector<uint8_t>& bytes : access_units) {
    const auto packet = own(av_packet_alloc(), av_packet_free);
    require(av_new_packet(packet.get(), static_cast<int>(bytes.size())) == 0, "out of memory");
    std::ranges::copy(bytes, packet->data);
    send(packet.get());
  }
  send(nullptr);
  require(pictures.size() == access_units.size(), "libavcodec dropped a picture");
  return pictures;
}

}  // namespace warpenc::test
