// Writes a bitstream, most significant bit first, into memory that grows as needed.
#pragma once

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace warpenc {

// Stores eight bytes at any alignment, most significant first.
inline void store_big_endian(uint8_t* at, uint64_t value) {
  if constexpr (std::endian::native == std::endian::little) value = __builtin_bswap64(value);
  std::memcpy(at, &value, sizeof(value));
}

// The code number of a signed Exp-Golomb value (clause 9.1.1).
constexpr uint32_t signed_code_number(int32_t value) {
  const auto twice = 2 * static_cast<uint32_t>(value);
  return value > 0 ? twice - 1 : 0 - twice;
}

class BitWriter {
 public:
  // u(n): `count` is 0 to 32, and `value` must fit in it.
  void put_bits(uint32_t value, int count) {
    assert(count >= 0 && count <= 32 && uint64_t{value} >> count == 0);
    uint8_t* at = reserve(sizeof(uint64_t));
    const uint64_t bits = (pending_ << count) | value;
    const int held = pending_count_ + count;
    size_ += static_cast<size_t>(held >> 3);
    pending_ = bits;
    pending_count_ = held & 7;
    store_big_endian(at, bits << (63 - held) << 1);  // Two shifts, since `held` may be 0.
  }

  void put_flag(bool flag) { put_bits(flag ? 1 : 0, 1); }

  // ue(v): `value` is at most 2^32 - 2.
  void put_ue(uint32_t value) {
    const int zeros = 31 - std::countl_zero(value + 1);
    if (zeros < 16) {
      put_bits(value + 1, 2 * zeros + 1);
    } else {
      put_bits(0, zeros);
      put_bits(value + 1, zeros + 1);
    }
  }

  // se(v): `value` is not INT32_MIN.
  void put_se(int32_t value) { put_ue(signed_code_number(value)); }

  void align_with_zeros() { put_bits(0, -pending_count_ & 7); }
  void align_with_ones() { put_bits((1U << (-pending_count_ & 7)) - 1, -pending_count_ & 7); }

  // rbsp_trailing_bits()
  void put_trailing_bits() {
    put_flag(true);
    align_with_zeros();
  }

  // The writer must be aligned.
  void put_bytes(std::span<const uint8_t> bytes) {
    assert(aligned());
    std::ranges::copy(bytes, reserve(bytes.size()));
    size_ += bytes.size();
  }

  // For coders that store whole bytes themselves: makes room for `count` bytes and says where the next one goes.
  // Any later call but advance() may move the memory.
  uint8_t* reserve(size_t count) {
    if (size_ + count > buffer_.size()) [[unlikely]] {
      buffer_.resize(2 * (size_ + count));
    }
    return buffer_.data() + size_;
  }

  // Accepts `count` bytes stored after reserve(). The writer must be aligned.
  void advance(size_t count) {
    assert(aligned() && size_ + count <= buffer_.size());
    size_ += count;
  }

  // Empties the writer and keeps its memory.
  void clear() {
    size_ = 0;
    pending_count_ = 0;
  }

  [[nodiscard]] bool aligned() const { return pending_count_ == 0; }
  [[nodiscard]] size_t bit_count() const { return 8 * size_ + static_cast<size_t>(pending_count_); }

  // The whole bytes written so far.
  [[nodiscard]] std::span<const uint8_t> bytes() const { return {buffer_.data(), size_}; }

 private:
  std::vector<uint8_t> buffer_;
  size_t size_ = 0;
  uint64_t pending_ = 0;  // Its low `pending_count_` bits begin the next byte.
  int pending_count_ = 0;
};

}  // namespace warpenc
