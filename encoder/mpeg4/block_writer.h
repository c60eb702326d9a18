// The levels of one block as run-length events (clause 7.4.1).
#pragma once

#include <cstdint>

#include "encoder/base/bit_writer.h"

namespace warpenc::mpeg4 {

// A view of the levels that are sent, in the order of their scan, as record.h has them.
struct ScannedLevels {
  uint64_t positions = 0;
  const uint8_t* levels = nullptr;  // An int16_t for each.
};

// An intra block's are without its DC.
void write_levels(const ScannedLevels& block, bool intra, BitWriter& out);
int bits_of_intra_levels(const ScannedLevels& block);

void write_dc(int difference, bool luma, BitWriter& out);

}  // namespace warpenc::mpeg4
