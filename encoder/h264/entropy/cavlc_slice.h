// slice_data() and macroblock_layer() with CAVLC (clauses 7.3.4 and 7.3.5).
#pragma once

#include <cstdint>

#include "encoder/base/bit_writer.h"
#include "encoder/h264/slice_data.h"

namespace warpenc::h264 {

SliceDataStats write_cavlc_slice(const SliceDataParams& params, const uint8_t* records, BitWriter& out);

}  // namespace warpenc::h264
