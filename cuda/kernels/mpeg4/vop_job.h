// The arguments of the kernels that code one picture, and what they pass to each other for each macroblock.
#pragma once

#include "cuda/kernels/core/effort.h"
#include "cuda/kernels/core/picture.h"
#include "cuda/kernels/motion/motion.h"
#include "cuda/kernels/mpeg4/cost_model.h"
#include "cuda/kernels/mpeg4/record.h"

namespace warpenc::mpeg4 {

using OptionKey = CostKey<3>;  // For a choice among up to eight options or vectors.

inline constexpr int kMaxBetween = 15;

// One way to code a macroblock. In a P-frame, list 0 is zero where no vector is sent.
struct alignas(16) Choice {
  Motion motion;
  Mv delta;
  Mode mode;
  bool in_quarters;  // Luma is predicted as four blocks, even if their vectors are the same.
  uint8_t pattern;
  int cost;  // In sixteenths of a bit, without the vectors that are sent against a predictor.
  int bits;  // Of the header. Settling adds the vectors'.
};

// The block coder takes a lane for each block, so a team has room for this many options, or macroblocks.
inline constexpr int kOptions = kLanes / kBlocks;

struct Options {
  Choice of[kOptions];
};

// What holds for the whole picture.
struct Facts {
  int vector_codes[2];  // By list.
  int quantiser;        // Unless it is steered.
};

struct Workspace {
  Found* found[2];
  Motion* motion;
  Motion* estimate;  // The neighbours as a parallel pass sees them: the pass before it wrote this.
  Options* options;
  Choice* chosen;
  uint8_t* quantisers;
  uint8_t* row_ends;  // By row and the quantiser that it starts with.
  Facts* facts;
};

struct VopJob {
  Layout layout;
  PictureType type;
  bool quarter_sample;
  bool mpeg_quant;
  bool first_pass;  // Of a kernel that runs more than once.
  bool blank;       // The picture must take the fewest bits that it can, however it looks.
  bool steered;     // Macroblocks have quantisers of their own.
  bool staggered;   // Equal macroblocks get unequal lambdas, or a flat area would be bettered whole or not at all.
  bool estimates;   // Whether PictureRecord::bits is wanted.
  int rounding;     // vop_rounding_type
  int slices;

  const uint8_t* source;
  const int16_t* qps_q8;
  const uint32_t* qp_sums;  // By row.
  int excess_qp_q8;         // Raises lambda alone.
  const Mv* seeds[2];       // The lookahead's vectors, at half size.

  const uint8_t* refs[2];
  const uint8_t* ref_planes[2];  // For the search.
  int past_distance;             // TRB and TRD of a B-frame, in frames.
  int anchor_distance;
  const Choice* colocated;
  // The sources of the B-frames before a P-frame, which must skip what it skips, and their QPs.
  const uint8_t* between[kMaxBetween];
  int between_count;
  const int16_t* between_qps_q8;

  Workspace work;
  uint8_t* picture;  // The result. May be null.
  uint8_t* planes;   // The same, where it is a reference.
  uint8_t* records;

  Effort effort;
  CostModel model;

  [[nodiscard]] constexpr int lists() const { return type == PictureType::kB ? 2 : 1; }
  // From quarter samples to the stream's unit.
  [[nodiscard]] constexpr int unit_shift() const { return quarter_sample ? 0 : 1; }
  [[nodiscard]] constexpr bool starts_slice(int row) const {
    return is_first_row_of_slice(row, slices, layout.mb_height);
  }
  // Where little more than skips fit, alike macroblocks would all be coded or none. So the pressure differs from run to
  // run, and a small buffer takes the picture in over several frames.
  [[nodiscard]] constexpr Wanted pressed(int mb) const {
    constexpr int kGoldenStep = 157;
    return Wanted::at(qps_q8[mb] + excess_qp_q8 + (staggered ? 3 * ((mb * kGoldenStep & 255) - 128) : 0) -
                      (lesser(excess_qp_q8, 9 * 256) * ((mb >> 5) * kGoldenStep & 255) >> 8));
  }
  [[nodiscard]] constexpr int lambda(int mb) const {
    return pressed(mb).lambda(type == PictureType::kI ? model.intra_lambda : model.lambda);
  }
};

struct MbKernel {
  using Job = VopJob;
  static constexpr int teams(const Job& job) { return job.layout.mb_count(); }
};

struct RowKernel {
  using Job = VopJob;
  static constexpr int teams(const Job& job) { return job.layout.mb_height; }
};

}  // namespace warpenc::mpeg4
