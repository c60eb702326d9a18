#include "encoder/h264/entropy/arithmetic_coder.h"

namespace warpenc::h264 {

void ArithmeticCoder::encode(std::span<const Bin> bins, ContextStates& states) {
  ArithmeticCoder coder = *this;
  for (const Bin bin : bins) coder.encode(states[bin.context()], bin.symbol());
  *this = coder;
}

void ArithmeticCoder::encode_stop() {
  const int count = held_ + kRangeBits;
  const int padding = -count & 7;
  write(*out_, ((low_ + range_ - 2) | 1) << padding, count + padding);
  low_ = 0;
  set_range(kFullRange);
  held_ = 0;
}

// Kept out of line, so that its registers are not taken from the loops that call it once in 32 bits.
[[gnu::noinline]] void ArithmeticCoder::write(BitWriter& out, uint64_t bits, int count) {
  uint8_t* const at = out.reserve(sizeof(bits));
  store_big_endian(at, bits << (64 - count));
  out.advance(static_cast<size_t>(count / 8));
  if (bits >> count == 0) return;
  // The coded number is below 1, so a carry stops before it reaches what came before the coder's first byte.
  uint8_t* byte = at - 1;
  while (++*byte == 0) --byte;
}

}  // namespace warpenc::h264
