// Everything above the macroblock layer (clauses 6.2.2 to 6.2.5).
#pragma once

#include <cstdint>
#include <vector>

#include "encoder/base/bit_writer.h"
#include "encoder/mpeg4/vop_plan.h"

namespace warpenc::mpeg4 {

inline constexpr int kMaxSide = 8190;  // Its field has 13 bits.

// Visual object sequence, visual object and video object layer. They depend on neither QP, CRF nor content.
std::vector<uint8_t> sequence_headers(const Config& config);

// A closed group, before each keyframe.
void write_group_header(const Config& config, const VopPlan& plan, BitWriter& out);

struct SliceStart {
  int first_mb;
  int quantiser;
  int vector_codes[2];
};

// The VOP's header for its first slice, and a video packet's for another.
void write_slice_header(const Config& config, const VopPlan& plan, const SliceStart& start, BitWriter& out);

// A zero, and ones up to the next byte.
void write_stuffing(BitWriter& out);

// Stuffing that may stand before a VOP. It needs a start code.
inline constexpr size_t kLeastFillerBytes = 4;
std::vector<uint8_t> filler(size_t bytes);

}  // namespace warpenc::mpeg4
