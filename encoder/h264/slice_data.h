// Entropy coding of a slice's macroblocks (clause 7.3.4).
#pragma once

#include <cstdint>

#include "cuda/kernels/h264/record.h"
#include "encoder/base/bit_writer.h"

namespace warpenc::h264 {

struct SliceDataParams {
  SliceType type = SliceType::kI;
  int mb_width = 0;
  int mb_height = 0;  // Of the slice.
  int first_row = 0;
  int first_column = 0;  // A slice that is not whole rows is a piece of one.
  int columns = mb_width;
  int depth = 8;
  int qp = 0;                 // SliceQPY, with QpBdOffsetY added as in the records.
  int ref_count[2] = {0, 0};  // Active references in each list.
  bool cabac = false;
  int cabac_init_idc = 0;
  bool transform_8x8 = false;  // transform_8x8_mode_flag
  int* mb_bits =
      nullptr;  // If set, takes the size of each macroblock that is not skipped, at its place in the picture.

  [[nodiscard]] int end_column() const { return first_column + columns; }
};

struct SliceDataStats {
  uint64_t bins = 0;        // CABAC bins, for the limit that cabac_zero_words serve (clause 7.4.2.10).
  int largest_mb_bits = 0;  // Of any macroblock_layer(), which Annex A limits to 128 more than its samples have.
};

// Appends slice_data() and the trailing bits to `out`, which holds the slice header.
// `records` is a picture's buffer as record.h lays it out, or as cabac/binarise.h does. With the second, no macroblock
// is measured.
SliceDataStats write_slice_data(const SliceDataParams& params, const uint8_t* records, BitWriter& out);

}  // namespace warpenc::h264
