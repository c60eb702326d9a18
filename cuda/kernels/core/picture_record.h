// The start of what the kernels hand to the entropy coder for one picture, in either codec.
//
// A picture's buffer starts with a PictureRecord. One uint32_t for each macroblock follows, in raster order: 0 for a
// skip, else the byte offset of its record from the start of the buffer. Records lie in any order and are aligned to 4
// bytes. Each codec's record.h says what they hold.
#pragma once

#include <cstdint>

namespace warpenc {

enum class PictureType : uint8_t { kP = 0, kB = 1, kI = 2 };  // As H.264 numbers its slices.

struct PictureRecord {
  uint32_t size;  // Of all macroblock records, in bytes.
  uint32_t qp_sum;
  uint64_t bits;  // About what the macroblocks that are not skipped will take.
  uint64_t squared_error[3];
  uint8_t vector_codes[2];  // MPEG-4's vop_fcode_forward and vop_fcode_backward.
  bool stalled = false;     // A wavefront gave up, so the records are worthless.
  // H.264's kernels may turn the records into CABAC's bins. The host then gets those in place of the index and records.
  bool lacks_bins = false;  // Some are missing.
  uint32_t bin_bytes = 0;

  [[nodiscard]] constexpr bool has_bins() const { return bin_bytes > 0 && !lacks_bins; }
};

constexpr int first_record_offset(int mb_count) { return static_cast<int>(sizeof(PictureRecord)) + 4 * mb_count; }

// A slice is whole rows of macroblocks. Slice `slices` starts where the picture ends.
constexpr int first_row_of_slice(int slice, int slices, int mb_height) {
  return (slice * mb_height + slices - 1) / slices;
}

constexpr bool is_first_row_of_slice(int row, int slices, int mb_height) {
  return row == 0 || (slices > 1 && row * slices % mb_height < slices);
}

}  // namespace warpenc
