#include "media/files/file_bytes.h"

#include <algorithm>
#include <bit>

namespace warpenc::media {
namespace {

constexpr size_t kBlockBytes = 4096;
constexpr uint64_t kLargestElement = uint64_t{1} << 60;  // So that no offset overflows.

// EBML's numbers start with as many zero bits as they have further bytes.
int ebml_length(FileBytes& bytes, int64_t offset) {
  return std::countl_zero(static_cast<uint8_t>(bytes.big_endian(offset, 1))) + 1;
}

}  // namespace

std::string_view FileBytes::text(int64_t offset, size_t count) {
  const auto is_in_block = [&] { return offset >= block_start_ && offset - block_start_ + count <= block_.size(); };
  if (!is_in_block() && file_ != nullptr && offset >= 0 && offset < size_) {
    block_ = file_->read_text(offset, std::max(count, kBlockBytes));
    block_start_ = offset;
  }
  return is_in_block() ? std::string_view(block_).substr(offset - block_start_, count) : std::string_view();
}

uint64_t FileBytes::big_endian(int64_t offset, size_t count) {
  uint64_t value = 0;
  for (const char byte : text(offset, count)) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

uint64_t FileBytes::little_endian(int64_t offset, size_t count) {
  uint64_t value = 0;
  for (int shift = -8; const char byte : text(offset, count))
    value |= uint64_t{static_cast<uint8_t>(byte)} << (shift += 8);
  return value;
}

std::optional<Element> read_box(FileBytes& bytes, int64_t offset) {
  if (bytes.text(offset, 8).empty()) return std::nullopt;
  const auto id = static_cast<uint32_t>(bytes.big_endian(offset + 4, 4));
  uint64_t size = bytes.big_endian(offset, 4);
  if (size == 0) return Element{id, offset + 8, std::max(bytes.size(), offset + 8)};
  const int header = size == 1 ? 16 : 8;
  if (size == 1) size = bytes.big_endian(offset + 8, 8);
  if (std::cmp_less(size, header) || size > kLargestElement) return std::nullopt;
  return Element{id, offset + header, offset + static_cast<int64_t>(size)};
}

std::optional<Element> read_ebml(FileBytes& bytes, int64_t offset) {
  const int id_length = ebml_length(bytes, offset);
  const int size_length = ebml_length(bytes, offset + id_length);
  if (id_length > 4 || size_length > 8 || bytes.text(offset, id_length + size_length).empty()) return std::nullopt;
  const uint64_t unknown = (uint64_t{1} << 7 * size_length) - 1;
  const uint64_t size = bytes.big_endian(offset + id_length, size_length) & unknown;
  const int64_t body = offset + id_length + size_length;
  return Element{static_cast<uint32_t>(bytes.big_endian(offset, id_length)), body,
                 size == unknown ? std::max(bytes.size(), body) : body + static_cast<int64_t>(size)};
}

}  // namespace warpenc::media
