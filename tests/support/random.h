// Seeded random numbers that are the same with every standard library, whose distributions differ.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace warpenc::test {

class Random {
 public:
  explicit Random(uint32_t seed);

  // Both ends are included.
  int between(int low, int high);
  bool one_in(int count) { return between(1, count) == 1; }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

 private:
  std::mt19937 engine_;
};

// Well-mixed bits that depend only on the arguments, so that any sample of any frame can be drawn on its own.
uint32_t hash(uint32_t seed, int x, int y);

}  // namespace warpenc::test
