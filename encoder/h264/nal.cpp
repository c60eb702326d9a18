#include "encoder/h264/nal.h"

#include <cstring>

namespace warpenc::h264 {
namespace {

constexpr uint8_t kEmulationPrevention = 3;

// The first byte from 0 to 3 that follows two zeros, or `end`. Coded data has a zero in about 256 bytes, so memchr's
// vector loop does nearly all the work.
const uint8_t* find_emulation(const uint8_t* from, const uint8_t* end) {
  while (end - from >= 3) {
    const auto* zero = static_cast<const uint8_t*>(std::memchr(from, 0, end - from - 2));
    if (zero == nullptr) break;
    if (zero[1] == 0 && zero[2] <= kEmulationPrevention) return zero + 2;
    from = zero + 2;
  }
  return end;
}

}  // namespace

size_t append_nal(NalType type, NalPriority priority, std::span<const uint8_t> rbsp, std::vector<uint8_t>& out) {
  out.reserve(out.size() + rbsp.size() + rbsp.size() / 256 + 16);
  for (const uint8_t byte : {0, 0, 0, 1}) out.push_back(byte);
  const size_t start = out.size();
  out.push_back(static_cast<uint8_t>(static_cast<int>(priority) << 5 | static_cast<int>(type)));
  const uint8_t* const end = rbsp.data() + rbsp.size();
  for (const uint8_t* from = rbsp.data(); from != end;) {
    const uint8_t* const stop = find_emulation(from, end);
    out.insert(out.end(), from, stop);
    if (stop != end) out.push_back(kEmulationPrevention);
    from = stop;
  }
  return out.size() - start;
}

// Where a filler unit (clause 7.3.2.7) would be too long, the byte stream's trailing zeros serve.
void append_filler(size_t bytes, std::vector<uint8_t>& out) {
  constexpr size_t kEmptyUnitBytes = 6;
  if (bytes < kEmptyUnitBytes) return out.resize(out.size() + bytes);
  std::vector<uint8_t> rbsp(bytes - kEmptyUnitBytes + 1, 0xFF);
  rbsp.back() = 0x80;
  append_nal(NalType::kFiller, NalPriority::kDisposable, rbsp, out);
}

// Clause 7.4.2.10 allows 32/3 bins for each byte, and one more for each 32 bits of the raw picture.
void append_cabac_zero_words(uint64_t bins, size_t raw_bytes, size_t nal_bytes, std::vector<uint8_t>& out) {
  const uint64_t free_bins = raw_bytes / 4;
  for (; 3 * bins > 32 * nal_bytes + 3 * free_bins; nal_bytes += 3) out.insert(out.end(), {0, 0, kEmulationPrevention});
}

}  // namespace warpenc::h264
