// A live stream: each frame's packet comes at once and fits a buffer of two frames. On the way the network slows down,
// a viewer joins, and a caption is sent. The middle of the picture gets the best quality.
#include <array>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <vector>
#include <warpenc/warpenc.hpp>

namespace {

constexpr int kWidth = 320;
constexpr int kHeight = 192;
constexpr int kFrames = 30;

// ATSC A/53 captions, with the two CEA-608 characters "Hi".
constexpr std::array<uint8_t, 14> kCaption{0xB5, 0x00, 0x31, 'G',  'A',  '9',  '4',
                                           0x03, 0x41, 0xFF, 0xFC, 0xC8, 0xE9, 0xFF};

void draw(const warpenc_frame& frame, int index) {
  for (int plane = 0; plane < 3; ++plane) {
    const int shift = plane == 0 ? 0 : 1;
    for (int y = 0; y < frame.height >> shift; ++y) {
      uint8_t* row = static_cast<uint8_t*>(frame.planes[plane]) + y * frame.pitches[plane];
      for (int x = 0; x < frame.width >> shift; ++x) row[x] = plane == 0 ? (x + 2 * index) ^ y : 128;
    }
  }
}

std::vector<int8_t> favour_the_middle() {
  constexpr int kColumns = kWidth / 16;
  constexpr int kRows = kHeight / 16;
  std::vector<int8_t> offsets(size_t{kColumns} * kRows);
  for (int y = kRows / 4; y < kRows * 3 / 4; ++y) {
    for (int x = kColumns / 4; x < kColumns * 3 / 4; ++x) offsets[y * kColumns + x] = -6;
  }
  return offsets;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: warpenc_sample_live OUTPUT.h264");
  std::ofstream network(argv[1], std::ios::binary);
  warpenc::Settings settings{{"fps", "30"},    {"preset", "veryfast"}, {"tune", "zerolatency"}, {"intra-refresh", "on"},
                             {"keyint", "15"}, {"bitrate", "600"},     {"vbv-bufsize", "40"}};
  warpenc::Encoder encoder(settings.set("width", kWidth).set("height", kHeight));
  const std::vector<int8_t> offsets = favour_the_middle();
  const warpenc_sei caption{4, kCaption.data(), kCaption.size()};

  for (int index = 0; index < kFrames; ++index) {
    if (index == 10) encoder.reconfigure({{"bitrate", "300"}, {"vbv-bufsize", "20"}});
    warpenc_frame frame = encoder.borrow();
    draw(frame, index);
    frame.pts = index;
    frame.qp_offsets = offsets.data();
    frame.force_keyframe = index == 20 ? 1 : 0;
    frame.sei = &caption;
    frame.sei_count = index == 25 ? 1 : 0;
    encoder.send(frame);
    const auto packet = encoder.receive();
    if (!packet) throw std::logic_error("the packet is late");
    network.write(reinterpret_cast<const char*>(packet->data), static_cast<std::streamsize>(packet->size));
  }

  network.close();
  if (!network) throw std::runtime_error("cannot write the output");
  std::cout << "wrote " << kFrames << " frames\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
