// Encodes NV12 frames to a raw H.264 file through the C++ header, drawing them straight into the encoder's buffers.
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <warpenc/warpenc.hpp>

namespace {

void draw(const warpenc_frame& frame, int index) {
  for (int y = 0; y < frame.height; ++y) {
    uint8_t* luma = static_cast<uint8_t*>(frame.planes[0]) + y * frame.pitches[0];
    for (int x = 0; x < frame.width; ++x) luma[x] = (x + 2 * index) ^ y;
  }
  for (int y = 0; y < frame.height / 2; ++y) {
    uint8_t* chroma = static_cast<uint8_t*>(frame.planes[1]) + y * frame.pitches[1];
    for (int x = 0; x < frame.width; x += 2) {
      chroma[x] = 64 + x / 3;  // Cb
      chroma[x + 1] = 64 + y;  // Cr
    }
  }
}

int write_packets(warpenc::Encoder& encoder, std::ostream& file) {
  int count = 0;
  for (; const auto packet = encoder.receive(); ++count) {
    file.write(reinterpret_cast<const char*>(packet->data), static_cast<std::streamsize>(packet->size));
  }
  return count;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: warpenc_sample_nv12 OUTPUT.h264");
  std::ofstream file(argv[1], std::ios::binary);
  warpenc::Encoder encoder({{"width", "320"}, {"height", "180"}, {"fps", "30"}, {"preset", "veryfast"}});

  int written = 0;
  for (int index = 0; index < 30; ++index) {
    warpenc_frame frame = encoder.borrow(WARPENC_FORMAT_NV12);
    draw(frame, index);
    frame.pts = index;
    encoder.send(frame);
    written += write_packets(encoder, file);
  }
  encoder.flush();
  written += write_packets(encoder, file);

  file.close();
  if (!file) throw std::runtime_error("cannot write the output");
  std::cout << "wrote " << written << " frames\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
