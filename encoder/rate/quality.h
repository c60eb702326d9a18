// The QP under a constant QP or a rate factor (CRF), where no size has a say. QPs here are in 256ths.
#pragma once

#include "encoder/config/config.h"

namespace warpenc::rate {

// Of a P-frame's blocks that nothing is predicted from.
int constant_qp_q8(const Config& config, const Rate& rate);

// What a frame's time on screen adds to its QP.
int duration_offset_q8(double seconds);

}  // namespace warpenc::rate
