// The arguments of the kernels that code one picture, and what they pass to each other for each macroblock.
#pragma once

#include "cuda/kernels/core/effort.h"
#include "cuda/kernels/core/picture.h"
#include "cuda/kernels/h264/cost_model.h"
#include "cuda/kernels/h264/syntax_values.h"
#include "cuda/kernels/motion/motion.h"

namespace warpenc::h264 {

// Without the macroblock's header, which depends on its neighbours.
struct ResidualCosts {
  int coded;    // With the best residual, or kHugeCost if none pays.
  int uncoded;  // With no residual.
  int luma;     // The part of that which is luma's squared error.
};

inline constexpr int kSurvivors = 4;

// The modes that the parallel decision hands to the wavefront. An empty place has huge costs.
struct alignas(16) Survivors {
  Motion motion[kSurvivors];
  ResidualCosts costs[kSurvivors];
  int best_cost;  // With estimated headers.
  int best_satd;
  int intra_cost;
  int16_t intra_types;
  bool drawn;    // See is_drawn.
  uint8_t best;  // Its place.
};

// The first place with the lowest cost (sign 1) or the highest (sign -1).
WARPENC_FN int ranked(const int* costs, int sign) {
  int place = 0;
  int cost = INT32_MAX;
  WARPENC_UNROLL
  for (int i = 0; i < kSurvivors; ++i) {
    const int own = sign * costs[i];
    if (own < cost) place = i;
    cost = lesser(cost, own);
  }
  return place;
}

WARPENC_FN bool has_survived(auto& team, const Survivors& survivors, const Motion& motion) {
  const uint32_t differs = team.ballot([&](int lane) {
    return survivors.motion[lane >> 3].mv[(lane >> 2) & 1][lane & 3] != motion.mv[(lane >> 2) & 1][lane & 3];
  });
  return byte_of(differs, 0) == 0 || byte_of(differs, 1) == 0 || byte_of(differs, 2) == 0 || byte_of(differs, 3) == 0;
}

WARPENC_FN bool same_motion(auto& team, const Motion& a, const Motion& b) {
  return team.ballot([&](int lane) { return lane < 8 && a.mv[lane >> 2][lane & 3] != b.mv[lane >> 2][lane & 3]; }) == 0;
}

// What is to be coded: inter with or without a residual, or a set of intra types to choose from.
enum MbPlan : uint8_t { kPlanUncoded = 0, kPlanIntra4x4 = 1, kPlanIntra8x8 = 2, kPlanIntra16x16 = 4, kPlanCoded = 8 };
inline constexpr int kPlanAnyIntra = kPlanIntra4x4 | kPlanIntra8x8 | kPlanIntra16x16;

constexpr MbPlan plan_of(MbType intra_type) { return static_cast<MbPlan>(1 << static_cast<int>(intra_type)); }

inline constexpr int kNotIntra = 255;

// What was coded. Every inter macroblock is kInter16x16 here.
struct alignas(8) MbState {
  MbType type;
  bool transform_8x8;
  uint8_t luma_mode;
  uint8_t chroma_mode;
  uint32_t coded_groups;

  [[nodiscard]] constexpr bool intra() const { return type <= MbType::kPcm; }
  [[nodiscard]] constexpr bool sends_qp() const { return coded_groups != 0 || type == MbType::kIntra16x16; }
  [[nodiscard]] constexpr bool has_data() const { return coded_groups != 0 || type == MbType::kPcm; }
};

struct alignas(16) IntraModes {
  int8_t mode[kLumaBlocks];
};

// Coefficients or levels, grouped as in record.h. One spare group rounds it up.
struct alignas(16) Coefficients {
  int16_t value[16 * (kLevelGroups + 1)];
};

// Boundary strengths by direction (vertical edges first), by four samples along the edge, and by edge.
struct alignas(16) MbEdges {
  uint8_t strength[2][4][4];
};

// The macroblocks that a kernel has work for. See shortlist.h.
enum Purpose : int { kToDeepen, kToProbe, kToCode, kPurposes };
struct Shortlist {
  uint32_t heavy;
  uint32_t light;
};

// By macroblock, or pictures. A picture holds these only while its kernels run.
struct Workspace {
  Found* found[2];  // By list.
  // Motion is all that the decisions produce: the partitions, skip, direct and the vector differences are read from it
  // at the end, so no later change to a neighbour can make a stream wrong.
  Motion* motion;
  Motion* estimate;  // The neighbours as a parallel pass sees them: the pass before it wrote this.
  Survivors* survivors;
  Shortlist* shortlists;  // By Purpose.
  uint32_t* listed;       // For the latest of them.
  uint8_t* plans;
  uint8_t* intra_starts;  // When intra coding can start on it, or kNotIntra. Padded to 16 bytes.
  uint32_t* intra_order;
  MbState* states;
  IntraModes* intra_modes;
  uint8_t* sent_qps;  // See smooth_qp.h.
  uint8_t* filter_qps;
  MbEdges* edges;
  Sample* half_filtered;
};

struct FrameJob {
  Layout layout;
  SliceType type;
  bool cabac;
  bool transform_8x8;
  bool deblock;
  bool lossless;
  bool first_pass;  // Of a kernel that runs more than once.
  bool last_pass;
  bool settled;         // At least once.
  bool blank;           // The picture must take the fewest bits that it can, however it looks.
  bool lists_intra;     // Whether OrderIntra has work.
  bool estimates;       // Whether PictureRecord::bits is wanted.
  uint8_t lowest_pcm;   // Baseline and Main allow no I_PCM sample of 0.
  int8_t alpha_offset;  // FilterOffsetA
  int8_t beta_offset;
  int8_t chroma_qp_offset;
  int slices;
  // Settle's wavefront starts anew, from estimated neighbours, after so many diagonals. 0 for never.
  int band;
  int max_vertical_vector;  // In quarter samples.
  // Intra refresh: these are intra. The reference is clean up to the first's right edge, less what deblocking reaches.
  Columns refreshed;

  // By macroblock, the first of its slice, which is whole rows or a piece of one. Null where `slices` says it all.
  const int* slice_starts;
  const Sample* source;
  const uint8_t* qps;             // Those that are wanted. Modes are chosen at these.
  const int8_t* callers_offsets;  // May be null.
  const uint32_t* qp_sums;        // By row.
  const uint16_t* intra_costs;    // The lookahead's, as is the next.
  const Mv* seeds[2];             // Vectors at half size.

  int ref_count[2];
  const Sample* refs[2][kMaxRefs];  // Their planes.
  uint8_t distances[2][kMaxRefs];
  uint8_t bi_weights[kMaxRefs][kMaxRefs];  // List 1's share, in 64ths.
  bool weighted;                           // A P-frame's first reference has `weights`.
  Weights weights;
  const uint8_t* colocated_still;  // Of the first picture in list 1.

  Workspace work;
  Wavefront wavefront;
  Sample* picture;  // The reconstruction, which is deblocked in place.
  Sample* planes;   // The same as a reference. Null where nothing needs the whole of it.
  uint8_t* still;   // By macroblock: the quadrants for which a later picture's colZeroFlag is set.
  uint8_t* records;

  Effort effort;
  CostModel model;

  [[nodiscard]] constexpr int lists() const { return type == SliceType::kB ? 2 : 1; }
};

// The macroblock `dx` across in this row or the one above. -1 where it lies outside the picture or the slice.
WARPENC_FN int neighbour_at(const FrameJob& job, const MbPlace& mb, int dx, bool above) {
  const int at = mb_at(job.layout, mb.x + dx, mb.y - above);
  if (job.slice_starts != nullptr) return at < job.slice_starts[mb.index] ? -1 : at;
  return is_first_row_of_slice(mb.y, job.slices, job.layout.mb_height) && above ? -1 : at;
}

// For i from 0 to 3, the neighbour to the left, top left, top and top right. Else -1.
WARPENC_FN int earlier_neighbour(const FrameJob& job, const MbPlace& mb, int i) {
  return i < 4 ? neighbour_at(job, mb, greater(i - 2, -1), i > 0) : -1;
}

// By a kernel that comes before any macroblock is coded.
WARPENC_FN void start_records(auto& team, const FrameJob& job, int index) {
  if (index > 0) return;
  const int qp_sum = team.sum([&](int lane) {
    uint32_t sum = 0;
    WARPENC_NO_UNROLL
    for (int row = lane; row < job.layout.mb_height; row += kLanes) sum += job.qp_sums[row];
    return static_cast<int>(sum);
  });
  team.once([&] { store(job.records, PictureRecord{0, static_cast<uint32_t>(qp_sum), 0, {}, {}}); });
}

// A kernel in which a team takes a macroblock.
struct MbKernel {
  using Job = FrameJob;
  static constexpr int teams(const Job& job) { return job.layout.mb_count(); }
};

}  // namespace warpenc::h264
