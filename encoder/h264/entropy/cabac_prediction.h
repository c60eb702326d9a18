// Binarisation of a macroblock's type and prediction for CABAC (clauses 7.3.5.1, 7.3.5.2 and 9.3.2).
#pragma once

#include "encoder/h264/entropy/bin_queue.h"
#include "encoder/h264/entropy/cabac_neighbour.h"
#include "encoder/h264/entropy/record_reader.h"
#include "encoder/h264/slice_data.h"

namespace warpenc::h264 {

// mb_type. For I_PCM it stops before the terminating bin.
void binarise_mb_type(SliceType slice, const Macroblock& mb, CabacNeighbours near, BinQueue& bins);

// mb_pred() of an intra macroblock.
void binarise_intra_modes(const Macroblock& mb, CabacNeighbours near, BinQueue& bins);

// mb_pred() or sub_mb_pred() of a macroblock with motion. Fills in `mvd` and `far_refs` of `own`.
void binarise_motion(const SliceDataParams& params, const Macroblock& mb, CabacNeighbours near, CabacNeighbour& own,
                     BinQueue& bins);

}  // namespace warpenc::h264
