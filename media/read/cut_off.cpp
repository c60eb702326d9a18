#include "media/read/cut_off.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <string_view>

namespace warpenc::media {
namespace {

// An AVI file of over a gigabyte is several RIFF chunks.
bool riff_ends_early(FileBytes& bytes) {
  int64_t offset = 0;
  while (bytes.text(offset, 4) == "RIFF") {
    const auto size = static_cast<int64_t>(bytes.little_endian(offset + 4, 4));
    if (size == 0 || size == UINT32_MAX) return false;
    if (offset + 8 + size > bytes.size()) return true;
    offset += 8 + size + size % 2;
  }
  return false;
}

// Some cameras append data that is no box, so only the standard ones count.
bool boxes_end_early(FileBytes& bytes) {
  constexpr std::array kKnown{box_id("mdat"), box_id("moov"), box_id("moof"), box_id("mfra"), box_id("sidx")};
  constexpr int kHeader = 8;
  Element last{0, 0, 0};
  bool is_fragmented = false;
  for (auto box = read_box(bytes, 0); box; box = read_box(bytes, box->end)) {
    if (box->end > bytes.size()) return std::ranges::count(kKnown, box->id) > 0;
    last = *box;
    is_fragmented |= box->id == box_id("moof");
  }
  // A fragment without its samples, or only a part of the next one's header.
  return is_fragmented && last.end + kHeader > bytes.size() && (last.id == box_id("moof") || last.end < bytes.size());
}

bool matroska_ends_early(FileBytes& bytes) {
  const auto header = read_ebml(bytes, 0);
  const auto segment = header ? read_ebml(bytes, header->end) : std::nullopt;
  return segment && segment->end > bytes.size();
}

// The header's File Properties object has the size, unless it marks a broadcast.
bool asf_ends_early(FileBytes& bytes) {
  constexpr uint64_t kFileProperties = 0x11CFA9478CABDCA1;  // The first half of its GUID.
  constexpr uint64_t kObjectHeader = 24;
  int64_t offset = 30;
  for (uint64_t left = bytes.little_endian(24, 4); left > 0; --left) {
    if (bytes.little_endian(offset, 8) == kFileProperties) {
      return bytes.little_endian(offset + 88, 4) % 2 == 0 &&
             std::cmp_greater(bytes.little_endian(offset + 40, 8), bytes.size());
    }
    const uint64_t size = bytes.little_endian(offset + 16, 4);
    if (size < kObjectHeader) break;
    offset += static_cast<int64_t>(size);
  }
  return false;
}

// The first tag describes the file, in AMF: a name with its length, a 0 for "number", and a double. 0 if it does not.
int64_t flv_size(FileBytes& bytes) {
  using namespace std::string_view_literals;
  constexpr std::string_view kKey = "\0\10filesize\0"sv;
  constexpr int kFirstBody = 24;
  const size_t found = bytes.text(kFirstBody, bytes.big_endian(14, 3)).find(kKey);
  if (found == std::string_view::npos) return 0;
  const auto size = std::bit_cast<double>(bytes.big_endian(kFirstBody + found + kKey.size(), 8));
  return size > 0 && size < 1e18 ? static_cast<int64_t>(size) : 0;
}

bool flv_ends_early(FileBytes& bytes) { return flv_size(bytes) > bytes.size(); }

// A thumbnail has an end marker too, so the search starts at the picture's own first scan.
bool jpeg_ends_early(FileBytes& bytes) {
  constexpr uint64_t kStartOfScan = 0xFFDA;
  int64_t offset = 2;
  while (bytes.big_endian(offset, 1) == 0xFF && bytes.big_endian(offset, 2) != kStartOfScan)
    offset += 2 + static_cast<int64_t>(bytes.big_endian(offset + 2, 2));
  return offset >= bytes.size() ||
         bytes.text(offset, bytes.size() - offset).rfind("\xFF\xD9") == std::string_view::npos;
}

// The header partition says where the footer is. From there on, each triplet of key, length and value must be whole.
bool mxf_ends_early(FileBytes& bytes) {
  constexpr uint64_t kKeyStart = 0x060E2B34;
  const auto value_of = [&](int64_t key) -> Element {
    const auto first = static_cast<int64_t>(bytes.big_endian(key + 16, 1));
    const int64_t more = first < 0x80 ? 0 : std::min<int64_t>(first - 0x80, 8);
    const int64_t size = more == 0 ? first : static_cast<int64_t>(bytes.big_endian(key + 17, more) & UINT32_MAX);
    return {0, key + 17 + more, key + 17 + more + size};
  };
  if (bytes.big_endian(0, 4) != kKeyStart) return false;
  const uint64_t footer = bytes.big_endian(value_of(0).body + 24, 8);
  if (footer == 0) return false;
  if (std::cmp_greater_equal(footer, bytes.size())) return true;
  auto offset = static_cast<int64_t>(footer);
  while (bytes.big_endian(offset, 4) == kKeyStart) offset = value_of(offset).end;
  return offset > bytes.size();
}

// The last page must be whole, and end its stream.
bool ogg_ends_early(FileBytes& bytes) {
  constexpr int64_t kLargestPage = 65307;
  constexpr int kHeader = 27;
  constexpr uint64_t kEndOfStream = 4;
  const int64_t tail = std::max<int64_t>(bytes.size() - kLargestPage, 0);
  const size_t found = bytes.text(tail, bytes.size() - tail).rfind("OggS");
  if (found == std::string_view::npos) return false;
  const int64_t page = tail + static_cast<int64_t>(found);
  const auto segments = static_cast<int64_t>(bytes.big_endian(page + kHeader - 1, 1));
  int64_t end = page + kHeader + segments;
  for (const char length : bytes.text(page + kHeader, segments)) end += static_cast<uint8_t>(length);
  const bool another_starts = bytes.text(end, 1) == "O";
  return end > bytes.size() || another_starts || (bytes.big_endian(page + 5, 1) & kEndOfStream) == 0;
}

// Many writers leave out the trailer, so only a block that is not whole counts.
bool gif_ends_early(FileBytes& bytes) {
  const auto palette = [&](int64_t flags_at) {
    const uint64_t flags = bytes.big_endian(flags_at, 1);
    return (flags & 0x80) != 0 ? 6 << (flags & 7) : 0;
  };
  for (int64_t offset = 13 + palette(10);; ++offset) {
    const uint64_t kind = bytes.big_endian(offset, 1);
    if (kind != '!' && kind != ',') return offset > bytes.size();
    offset += kind == '!' ? 2 : 11 + palette(offset + 9);
    while (const auto length = static_cast<int64_t>(bytes.big_endian(offset, 1))) offset += 1 + length;
  }
}

bool png_ends_early(FileBytes& bytes) {
  int64_t offset = 8;
  for (; !bytes.text(offset, 8).empty(); offset += 12 + static_cast<int64_t>(bytes.big_endian(offset, 4))) {
    if (bytes.text(offset + 4, 4) == "IEND") return offset + 12 > bytes.size();
  }
  return offset + 8 > bytes.size();
}

bool ivf_ends_early(FileBytes& bytes) {
  constexpr int kFrameHeader = 12;
  int64_t offset = 32;
  while (!bytes.text(offset, kFrameHeader).empty())
    offset += kFrameHeader + static_cast<int64_t>(bytes.little_endian(offset, 4));
  return offset != bytes.size() && offset + kFrameHeader > bytes.size();
}

bool dv_ends_early(FileBytes& bytes) {
  constexpr int kDifSequence = 12000;
  return bytes.size() % kDifSequence != 0;
}

struct LengthCheck {
  const char* demuxers;
  bool (*fails)(FileBytes&);
};

constexpr std::array kLengthChecks{LengthCheck{"avi,webp_pipe", riff_ends_early},
                                   LengthCheck{"mov", boxes_end_early},
                                   LengthCheck{"matroska", matroska_ends_early},
                                   LengthCheck{"asf", asf_ends_early},
                                   LengthCheck{"flv", flv_ends_early},
                                   LengthCheck{"mxf", mxf_ends_early},
                                   LengthCheck{"ogg", ogg_ends_early},
                                   LengthCheck{"gif", gif_ends_early},
                                   LengthCheck{"apng,png_pipe", png_ends_early},
                                   LengthCheck{"ivf", ivf_ends_early},
                                   LengthCheck{"dv", dv_ends_early}};

}  // namespace

bool ends_early(const AVFormatContext& file, FileBytes& bytes) {
  return std::ranges::any_of(
      kLengthChecks, [&](const LengthCheck& each) { return is_format(file, each.demuxers) && each.fails(bytes); });
}

bool image_ends_early(AVCodecID codec, const AVPacket& packet) {
  if (codec != AV_CODEC_ID_MJPEG && codec != AV_CODEC_ID_PNG && codec != AV_CODEC_ID_WEBP) return false;
  FileBytes bytes({packet.data, packet.data + packet.size}, packet.size);
  if (bytes.text(0, 2) == "\xFF\xD8") return jpeg_ends_early(bytes);
  return bytes.text(0, 4) == "\x89PNG" ? png_ends_early(bytes) : riff_ends_early(bytes);
}

bool has_another_appended(const AVFormatContext& file, FileBytes& bytes) {
  if (is_format(file, "flv")) return flv_size(bytes) > 0 && bytes.text(flv_size(bytes), 3) == "FLV";
  if (!is_format(file, "mov")) return false;
  std::map<uint32_t, int> counts;
  for (auto box = read_box(bytes, 0); box; box = read_box(bytes, box->end)) ++counts[box->id];
  // Fragments are read whatever header they follow.
  return counts[box_id("ftyp")] > 1 && counts[box_id("moov")] > 1 && counts[box_id("moof")] == 0;
}

}  // namespace warpenc::media
