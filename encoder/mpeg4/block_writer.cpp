#include "encoder/mpeg4/block_writer.h"

#include <bit>

#include "cuda/kernels/mpeg4/codes.h"

namespace warpenc::mpeg4 {
namespace {

constexpr int kShortLevels = 64;  // The first two escapes reach no further.

// The shortest code for each event, by intra, last, level and run. Empty where only the third escape serves.
struct EventTable {
  Vlc codes[2][2][kShortLevels][64];
};

constexpr EventTable kTable = [] {
  EventTable table;
  for (int kind = 0; kind < 4; ++kind) {
    for_each_event(kind >= 2, kind % 2 == 1, [&](int run, int level, Vlc code) {
      Vlc& best = table.codes[kind / 2][kind % 2][level][run];
      if (best.length == 0 || code.length < best.length) best = code;
    });
  }
  return table;
}();

// Calls put(bits, count) for each event.
void for_each_code(const ScannedLevels& block, bool intra, const auto& put) {
  const uint8_t* levels = block.levels;
  int next = intra ? 1 : 0;
  for (uint64_t left = block.positions; left != 0; levels += sizeof(int16_t)) {
    const int position = std::countr_zero(left);
    const int level = load<int16_t>(levels);
    const int run = position - next;
    next = position + 1;
    left &= left - 1;
    const bool last = left == 0;
    const Vlc code = kTable.codes[intra][last][lesser(magnitude(level), kShortLevels - 1)][run];
    if (code.length > 0) [[likely]] {
      put(2 * code.value + (level < 0), code.length + 1);
    } else {
      put(kEscape.then("11").value << 21 | last << 20 | run << 14 | 1 << 13 | (level & 0xFFF) << 1 | 1,
          kLongEscapeBits);
    }
  }
}

}  // namespace

void write_levels(const ScannedLevels& block, bool intra, BitWriter& out) {
  for_each_code(block, intra, [&](uint32_t bits, int count) { out.put_bits(bits, count); });
}

int bits_of_intra_levels(const ScannedLevels& block) {
  int total = 0;
  for_each_code(block, true, [&](uint32_t /*bits*/, int count) { total += count; });
  return total;
}

void write_dc(int difference, bool luma, BitWriter& out) {
  const int size = static_cast<int>(std::bit_width(static_cast<uint32_t>(magnitude(difference))));
  const Vlc code = kDcSizes[luma ? 0 : 1][size];
  out.put_bits(code.value << size | ((difference - (difference < 0)) & bits_below(size)), code.length + size);
  if (size > 8) out.put_flag(true);  // marker_bit
}

}  // namespace warpenc::mpeg4
