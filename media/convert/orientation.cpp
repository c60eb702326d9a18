#include "media/convert/orientation.h"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace warpenc::media {

// The matrix takes (x, y) to (ax + cy, bx + dy).
Orientation::Orientation(std::span<const uint8_t> display_matrix) {
  std::array<int32_t, 9> matrix{};
  if (display_matrix.size() < sizeof matrix) return;
  std::memcpy(matrix.data(), display_matrix.data(), sizeof matrix);
  sideways = std::abs(int64_t{matrix[1]}) > std::abs(int64_t{matrix[0]});
  std::vector<const char*> steps;
  if (sideways) steps.push_back("transpose=cclock_flip");
  if (matrix[sideways ? 3 : 0] < 0) steps.push_back("hflip");
  if (matrix[sideways ? 1 : 4] < 0) steps.push_back("vflip");
  filters = fmt::format("{}", fmt::join(steps, ","));
}

}  // namespace warpenc::media
