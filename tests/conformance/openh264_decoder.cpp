#include "tests/conformance/openh264_decoder.h"

#include <fmt/format.h>
#include <wels/codec_api.h>

#include <array>
#include <memory>
#include <stdexcept>

namespace warpenc::test {
namespace {

using Decoder = std::unique_ptr<ISVCDecoder, decltype(&WelsDestroyDecoder)>;

Decoder open_decoder() {
  ISVCDecoder* created = nullptr;
  if (WelsCreateDecoder(&created) != 0) throw std::runtime_error("OpenH264 could not create a decoder");
  Decoder decoder(created, WelsDestroyDecoder);
  SDecodingParam parameters{};
  parameters.eEcActiveIdc = ERROR_CON_DISABLE;
  parameters.sVideoProperty.eVideoBsType = VIDEO_BITSTREAM_AVC;
  if (decoder->Initialize(&parameters) != 0) throw std::runtime_error("OpenH264 could not start its decoder");
  return decoder;
}

}  // namespace

std::vector<Picture> decode_with_openh264(std::span<const Packet> packets) {
  const Decoder decoder = open_decoder();
  std::vector<Picture> pictures;
  for (const Packet& packet : packets) {
    std::array<uint8_t*, 3> planes{};
    SBufferInfo output{};
    const int state =
        decoder->DecodeFrameNoDelay(packet.bytes.data(), static_cast<int>(packet.size), planes.data(), &output);
    // Baseline has no reordering, so each packet must give its picture.
    if (state != dsErrorFree || output.iBufferStatus != 1) {
      throw std::runtime_error(fmt::format("OpenH264 refused frame {} with state {:#x}", packet.frame_index, state));
    }
    const SSysMEMBuffer& layout = output.UsrData.sSystemBuffer;
    const std::array pitches{layout.iStride[0], layout.iStride[1], layout.iStride[1]};
    pictures.push_back(copy_picture(layout.iWidth, layout.iHeight, planes.data(), pitches.data()));
  }
  return pictures;
}

}  // namespace warpenc::test
