#pragma once

#include <cstdint>

namespace warpenc {

struct Rational {
  int64_t num = 0;
  int64_t den = 1;
};

// The last convergent of the ratio's continued fraction with both terms at most `limit`. A term is 0 if the ratio is
// too far from 1 for that.
Rational approximate(Rational ratio, int64_t limit);

}  // namespace warpenc
