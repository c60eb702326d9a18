#include "tests/unit/primitive_check.h"

#include <algorithm>

#include "tests/support/random.h"

namespace warpenc::test {

std::vector<SamplePair> sample_pairs() {
  std::vector<SamplePair> pairs;
  const auto add = [&](const auto& a, const auto& b) {
    SamplePair& pair = pairs.emplace_back();
    for (int i = 0; i < std::ssize(pair.a); ++i) {
      pair.a[i] = a(i % SamplePair::kPitch, i / SamplePair::kPitch);
      pair.b[i] = b(pair.a[i]);
    }
  };
  const auto same = [](int sample) { return sample; };
  const auto opposite = [](int sample) { return 255 - sample; };

  // A basis function of the Hadamard transform gives the largest coefficient, and a bent function the largest sum.
  for (const int bent : {0, 1}) {
    for (int signs = 0; signs < 32; ++signs) {
      const auto pattern = [&](int x, int y) {
        return 255 * ((count_bits(signs & (16 + y % 4 * 4 + x % 4)) + bent * count_bits(x & y & 3)) % 2);
      };
      add(pattern, opposite);
      add(pattern, same);
    }
  }
  Random random(1);
  const auto any = [&](auto...) { return random.between(0, 255); };
  const auto extreme = [&](auto...) { return random.pick({0, 1, 127, 128, 254, 255}); };
  const auto near = [&](int sample) { return clip_pixel(sample + random.between(-2, 2)); };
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
