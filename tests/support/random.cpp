#include "tests/support/random.h"

namespace warpenc::test {

Random::Random(uint32_t seed) : engine_(seed) {}

int Random::between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }

uint32_t hash(uint32_t seed, int x, int y) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  uint64_t bits = seed;
  for (const int value : {x, y, 0}) {
    bits = (bits + static_cast<uint32_t>(value) + 1) * kGoldenRatio;
    bits ^= bits >> 32;
  }
  return static_cast<uint32_t>(bits);
}

}  // namespace warpenc::test
