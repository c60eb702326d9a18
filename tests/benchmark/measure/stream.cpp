#include "tests/benchmark/measure/stream.h"

#include <chrono>
#include <string_view>

namespace warpenc::bench {
namespace {

size_t hash_reconstruction(const Clip& clip, const uint8_t* samples) {
  if (!samples) return 0;
  Clip shown;
  shown.width = clip.width;
  shown.height = clip.height;
  shown.frames = {samples};
  return hash_picture({shown.plane(0, 0), shown.plane(0, 1), shown.plane(0, 2)});
}

}  // namespace

Stream encode_clip(OpenContender open, const Clip& clip, const Options& options) {
  Stream stream;
  const PacketSink keep = [&](const Packet& packet) {
    stream.packets.push_back({.data = {packet.data.begin(), packet.data.end()},
                              .frame = packet.frame,
                              .type = packet.type,
                              .reconstruction_hash = hash_reconstruction(clip, packet.reconstruction)});
  };
  const auto encoder = open(clip, options);
  const auto start = std::chrono::steady_clock::now();
  for (int frame = 0; frame < clip.count(); ++frame) encoder->send(frame, keep);
  encoder->finish(keep);
  stream.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return stream;
}

size_t hash_picture(const Picture& picture) {
  size_t hash = 0;
  for (const Plane& plane : picture) {
    for (int y = 0; y < plane.height; ++y) {
      hash = hash * 31 + hash_bytes({plane.data + y * plane.pitch, static_cast<size_t>(plane.width)});
    }
  }
  return hash | 1;
}

size_t hash_bytes(std::span<const uint8_t> bytes) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace warpenc::bench
