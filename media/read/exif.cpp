#include "media/read/exif.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

namespace warpenc::media {
namespace {

uint32_t exif_number(std::string_view bytes, size_t at, size_t count, bool big_endian) {
  if (at + count > bytes.size()) return 0;
  uint32_t value = 0;
  for (size_t i = 0; i < count; ++i)
    value = value << 8 | static_cast<uint8_t>(bytes[at + (big_endian ? i : count - 1 - i)]);
  return value;
}

// It has the form of a TIFF file. Empty if there is none.
std::string_view find_exif(AVCodecID codec, std::string_view image) {
  if (codec == AV_CODEC_ID_TIFF) return image;
  if (codec == AV_CODEC_ID_PNG) {
    for (size_t at = 8; at + 8 < image.size(); at += size_t{12} + exif_number(image, at, 4, true)) {
      if (image.substr(at + 4, 4) == "eXIf") return image.substr(at + 8);
    }
  }
  if (codec == AV_CODEC_ID_WEBP) {
    for (size_t at = 12; at + 8 < image.size(); at += (size_t{9} + exif_number(image, at + 4, 4, false)) & ~size_t{1}) {
      if (image.substr(at, 4) == "EXIF")
        return image.substr(image.substr(at + 8, 4) == "Exif" ? std::min(at + 14, image.size()) : at + 8);
    }
  }
  return {};
}

uint32_t orientation_in(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 274;
  constexpr size_t kEntryBytes = 12;
  const auto number = [&](size_t at, size_t count) { return exif_number(exif, at, count, exif.starts_with("MM")); };
  const size_t directory = number(4, 4);
  for (size_t entry = 0; entry < number(directory, 2); ++entry) {
    const size_t at = directory + 2 + kEntryBytes * entry;
    if (number(at, 2) == kOrientationTag) return number(at + 8, 2);
  }
  return 0;
}

}  // namespace

void add_exif_orientation(AVCodecID codec, AVPacket& packet) {
  // The upper left of the matrix for each orientation from 2 on.
  constexpr std::array<std::array<int32_t, 4>, 7> kTurns{
      {{-1, 0, 0, 1}, {-1, 0, 0, -1}, {1, 0, 0, -1}, {0, 1, 1, 0}, {0, 1, -1, 0}, {0, -1, -1, 0}, {0, -1, 1, 0}}};
  constexpr int32_t kOne = 1 << 16;
  const uint32_t orientation =
      orientation_in(find_exif(codec, {reinterpret_cast<const char*>(packet.data), static_cast<size_t>(packet.size)}));
  if (orientation < 2 || orientation > 8) return;
  const auto [a, b, c, d] = kTurns[orientation - 2];
  const std::array<int32_t, 9> matrix{a * kOne, b * kOne, 0, c * kOne, d * kOne, 0, 0, 0, 1 << 30};
  std::memcpy(allocated(av_packet_new_side_data(&packet, AV_PKT_DATA_DISPLAYMATRIX, sizeof matrix)), matrix.data(),
              sizeof matrix);
}

}  // namespace warpenc::media
