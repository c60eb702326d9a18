#include "tests/benchmark/measure/stream.h"

#include <chrono>
#include <string_view>

namespace warpenc::bench {

Stream encode_clip(OpenContender open, const Clip& clip, const Options& options) {
  Stream stream;
  const PacketSink keep = [&](const Packet& packet) {
    stream.packets.push_back(
        {.data = {packet.data.begin(), packet.data.end()},
         .frame = packet.frame,
         .type = packet.type,
         .reconstruction_hash = packet.reconstruction ? hash_picture(packed_picture(clip, packet.reconstruction)) : 0});
  };
  const auto encoder = open(clip, options);
  const auto start = std::chrono::steady_clock::now();
  for (int frame = 0; frame < clip.count(); ++frame) encoder->send(frame, keep);
  encoder->finish(keep);
  stream.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return stream;
}

Picture packed_picture(const Clip& clip, const uint8_t* samples) {
  Clip one;
  one.width = clip.width;
  one.height = clip.height;
  one.depth = clip.depth;
  one.frames = {samples};
  return {one.plane(0, 0), one.plane(0, 1), one.plane(0, 2)};
}

size_t hash_picture(const Picture& picture) {
  size_t hash = 0;
  for (const Plane& plane : picture) {
    for (int y = 0; y < plane.height; ++y) {
      hash = hash * 31 + hash_bytes({plane.data + y * plane.pitch, static_cast<size_t>(plane.row_bytes())});
    }
  }
  return hash | 1;
}

size_t hash_bytes(std::span<const uint8_t> bytes) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace warpenc::bench
