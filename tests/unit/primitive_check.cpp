#include "tests/unit/primitive_check.h"

#include <algorithm>
#include <utility>

#include "tests/support/random.h"

namespace warpenc::test {

std::vector<SamplePair> sample_pairs(int depth) {
  const int most = (1 << depth) - 1;
  std::vector<SamplePair> pairs;
  const auto add = [&](const auto& a, const auto& b) {
    SamplePair& pair = pairs.emplace_back();
    for (int i = 0; i < std::ssize(pair.a); ++i) {
      const int first = a(i % SamplePair::kPitch, i / SamplePair::kPitch);
      for (const auto& [samples, value] : {std::pair<uint16_t*, int>{pair.a, first}, {pair.b, b(first)}}) {
        if (depth == 8) reinterpret_cast<uint8_t*>(samples)[i] = value;
        if (depth > 8) samples[i] = value;
      }
    }
  };
  const auto same = [](int sample) { return sample; };
  const auto opposite = [&](int sample) { return most - sample; };

  // A basis function of the Hadamard transform gives the largest coefficient, and a bent function the largest sum.
  for (const int bent : {0, 1}) {
    for (int signs = 0; signs < 32; ++signs) {
      const auto pattern = [&](int x, int y) {
        return most * ((count_bits(signs & (16 + y % 4 * 4 + x % 4)) + bent * count_bits(x & y & 3)) % 2);
      };
      add(pattern, opposite);
      add(pattern, same);
    }
  }
  Random random(1);
  const auto any = [&](auto...) { return random.between(0, most); };
  const auto extreme = [&](auto...) { return random.pick({0, 1, most / 2, most / 2 + 1, most - 1, most}); };
  const auto near = [&](int sample) { return clamp(sample + random.between(-2, 2), 0, most); };
  for (int i = 0; i < 200; ++i) {
    add(any, any);
    add(any, near);
    add(extreme, extreme);
  }
  return pairs;
}

testing::AssertionResult all_agree(const std::vector<int>& faults) {
  const auto fault = std::ranges::find_if(faults, [](int line) { return line != 0; });
  if (fault == faults.end()) return testing::AssertionSuccess();
  const ptrdiff_t at = fault - faults.begin();
  return testing::AssertionFailure() << "primitive_kernel.h:" << *fault << " fails on pair " << at / kLanes
                                     << " at offset " << at % kLanes;
}

}  // namespace warpenc::test
