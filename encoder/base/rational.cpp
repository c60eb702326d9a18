#include "encoder/base/rational.h"

#include <utility>

namespace warpenc {

Rational approximate(Rational ratio, int64_t limit) {
  Rational previous{0, 1};
  Rational current{1, 0};
  while (ratio.den != 0) {
    // No convergent has larger terms than the ratio itself, so this cannot overflow.
    const int64_t whole = ratio.num / ratio.den;
    const Rational next{whole * current.num + previous.num, whole * current.den + previous.den};
    if (next.num > limit || next.den > limit) break;
    previous = std::exchange(current, next);
    ratio = {ratio.den, ratio.num % ratio.den};
  }
  return current;
}

}  // namespace warpenc
