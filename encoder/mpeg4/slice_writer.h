// A VOP's header or a video packet's, and the macroblocks after it (clause 6.2.6).
#pragma once

#include <cstdint>

#include "encoder/base/bit_writer.h"
#include "encoder/mpeg4/vop_plan.h"

namespace warpenc::mpeg4 {

// Ends on a whole byte. `records` is a picture's buffer as record.h lays it out.
void write_slice(const Config& config, const VopPlan& plan, const uint8_t* records, int slice, BitWriter& out);

}  // namespace warpenc::mpeg4
