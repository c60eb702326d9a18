#include "tests/xvid/decoder.h"

#include <xvid.h>

#include <stdexcept>
#include <string>

namespace warpenc::xvid {
namespace {

constexpr size_t kReadAhead = 64;

void* create(int width, int height) {
  start();
  xvid_dec_create_t request{XVID_VERSION, width, height, nullptr, 0, 0};
  checked(xvid_decore(nullptr, XVID_DEC_CREATE, &request, nullptr));
  return request.handle;
}

}  // namespace

int checked(int result) {
  if (result < 0) throw std::runtime_error("Xvid failed with " + std::to_string(result));
  return result;
}

void start() {
  static const int status = [] {
    xvid_gbl_init_t request{XVID_VERSION, 0, 0};
    return xvid_global(nullptr, XVID_GBL_INIT, &request, nullptr);
  }();
  checked(status);
}

Decoder::Decoder(int width, int height, Show show)
    : width_(width),
      show_(std::move(show)),
      picture_(static_cast<size_t>(width) * height * 3 / 2),
      handle_(create(width, height), [](void* handle) { xvid_decore(handle, XVID_DEC_DESTROY, nullptr, nullptr); }) {}

void Decoder::decode(std::span<const uint8_t> packet) {
  std::vector<uint8_t> padded(packet.begin(), packet.end());
  padded.resize(packet.size() + kReadAhead);
  const int size = static_cast<int>(packet.size());
  const Step first = step(padded.data(), size);
  checked(first.used);
  if (first.was_header) checked(step(padded.data() + first.used, size - first.used).used);
}

Decoder::Step Decoder::step(uint8_t* bytes, int length) {
  const size_t chroma_bytes = picture_.size() / 6;
  uint8_t* luma = picture_.data();
  const xvid_image_t output{
      XVID_CSP_PLANAR, {luma, luma + 4 * chroma_bytes, luma + 5 * chroma_bytes}, {width_, width_ / 2, width_ / 2}};
  xvid_dec_frame_t frame{XVID_VERSION, 0, bytes, length, output, 0};
  xvid_dec_stats_t stats{};
  stats.version = XVID_VERSION;
  const int used = xvid_decore(handle_.get(), XVID_DEC_DECODE, &frame, &stats);
  if (stats.type >= XVID_TYPE_IVOP && stats.type <= XVID_TYPE_BVOP) show_(picture_);
  return {used, stats.type == XVID_TYPE_VOL};
}

}  // namespace warpenc::xvid
