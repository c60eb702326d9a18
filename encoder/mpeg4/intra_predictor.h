// DC and AC prediction (clause 7.4.3). It works on levels, so it changes the bits and never the picture.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cuda/kernels/mpeg4/record.h"
#include "encoder/mpeg4/block_writer.h"

namespace warpenc::mpeg4 {

using MbLevels = std::array<ScannedLevels, kBlocks>;

// An intra macroblock as it is sent. Its levels are valid until the next prediction.
struct IntraMb {
  bool ac_predicted = false;
  std::array<int, kBlocks> dc_differences{};
  MbLevels ac;
};

// Serves one slice. Rows count from its first.
class IntraPredictor {
 public:
  explicit IntraPredictor(int mb_width) : rows_{Row(mb_width + 1), Row(mb_width + 1)} {}

  // Takes a slice's intra macroblocks in order, as record.h has them. It predicts the AC levels where that saves bits.
  IntraMb predict(int x, int row, int quantiser, const MbLevels& blocks);

 private:
  // What later blocks predict from. The defaults stand for a block that is missing or not intra.
  struct Edges {
    int dc = 1024;
    int quantiser = 0;
    std::array<int16_t, 8> lines[2]{};  // The levels of its first column, and of its first row.
  };
  struct Mb {
    int row = -1;
    std::array<Edges, kBlocks> blocks;
  };
  using Row = std::vector<Mb>;  // From column -1.

  // The block that lies `left` and `up` of another.
  [[nodiscard]] const Edges& neighbour(int x, int row, int block, int left, int up) const;

  Row rows_[2];
  int16_t residuals_[kBlocks][64] = {};
};

}  // namespace warpenc::mpeg4
