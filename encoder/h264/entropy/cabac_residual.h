// Binarisation of residual() for CABAC (clauses 7.3.5.3 and 9.3.3.1.3).
#pragma once

#include <cstdint>

#include "encoder/h264/entropy/bin_queue.h"
#include "encoder/h264/entropy/cabac_neighbour.h"
#include "encoder/h264/entropy/record_reader.h"

namespace warpenc::h264 {

// Returns the macroblock's CabacNeighbour::coded_blocks.
uint32_t binarise_residual(const Macroblock& mb, CabacNeighbours near, BinQueue& bins);

}  // namespace warpenc::h264
