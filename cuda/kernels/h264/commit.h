// Stores a coded macroblock, or I_PCM in its place where it would break a limit of the standard. The entropy coder
// cannot do that later, because by then the picture is a reference.
#pragma once

#include "cuda/kernels/h264/residual.h"

namespace warpenc::h264 {

inline constexpr int kMaxMbBits = 3200;       // Clause A.3.1.
inline constexpr int kMaxCavlcLevel = 2063;   // With a level_prefix of 15, the most that all profiles allow.
inline constexpr int kIntraHeaderBits = 128;  // Upper bounds.
inline constexpr int kInterHeaderBits = 560;

// For 16 levels `stride` apart. The levels' bits are exact (clause 9.2.2), and the rest is bounded.
WARPENC_FN int cavlc_bits_at_most(const int16_t* levels, int stride) {
  int count = 0;
  int zeros = 0;
  WARPENC_NO_UNROLL
  for (int i = 15; i >= 0; --i) {
    count += levels[i * stride] != 0;
    zeros += levels[i * stride] == 0 && count > 0;
  }
  int bits = 16 + (count < 16 ? 9 : 0) + (zeros > 0 ? 2 * count + zeros : 0);
  int trailing_ones = 0;
  int suffix = -1;
  WARPENC_NO_UNROLL
  for (int i = 15; i >= 0; --i) {
    const int level = magnitude(levels[i * stride]);
    if (level == 0) continue;
    if (level > kMaxCavlcLevel) return kMaxMbBits;
    if (suffix < 0 && level == 1 && trailing_ones < 3) {
      ++trailing_ones;
      ++bits;
      continue;
    }
    if (suffix < 0) suffix = count > 10 && trailing_ones < 3;
    const int prefix = (2 * level - 1) >> suffix;
    bits += prefix < 14 ? prefix + 1 + suffix : 28;
    suffix = greater(suffix, 1);
    if (level > 3 << (suffix - 1) && suffix < 6) ++suffix;
  }
  return bits;
}

// An arithmetic coder has no useful hard bound, but it adapts within a few dozen bins. This is well above what it
// then spends.
WARPENC_FN int cabac_bits_at_most(const int16_t* levels) {
  int bits = 6;
  WARPENC_NO_UNROLL
  for (int i = 0; i < 16; ++i) bits += levels[i] == 0 ? 1 : 5 + 2 * highest_bit(magnitude(levels[i]));
  return bits;
}

WARPENC_FN bool is_too_large(auto& team, const ResidualCoder& coder, const MbState& state, int cost,
                             const int16_t* levels) {
  // Above this QP no level passes CAVLC's limit, and a cost this low cannot hide three times the bits.
  if (coder.qp_of_chroma() >= 12 && coder.qp >= 12 && cost < 16 * 1000 * coder.lambda) return false;
  const int bits = team.sum([&](int group) {
    if (!coder.job.cabac && state.transform_8x8 && group < kLumaBlocks) {
      const bool coded = ((state.coded_groups >> (group & 12)) & 15) != 0;
      return coded ? cavlc_bits_at_most(levels + 16 * (group & 12) + (group & 3), 4) : 0;
    }
    if (!has_bit(state.coded_groups, group)) return group < kLevelGroups ? 6 : 0;
    return coder.job.cabac ? cabac_bits_at_most(levels + 16 * group) : cavlc_bits_at_most(levels + 16 * group, 1);
  });
  return bits + (state.intra() ? kIntraHeaderBits : kInterHeaderBits) > kMaxMbBits;
}

// Adds the residuals that are still missing from `pixels`, which for luma only intra 4x4 and 8x8 have added already.
WARPENC_FN void commit(auto& team, const ResidualCoder& coder, const MbPlace& mb, MbState state, int cost,
                       bool out_of_range, const int16_t* levels, MbPixels& pixels) {
  const FrameJob& job = coder.job;
  if (state.coded_groups != 0) {
    const bool luma_is_due = state.type > MbType::kIntra8x8;
    if (luma_is_due && state.transform_8x8) {
      out_of_range |= add_8x8(team, levels, state.coded_groups, coder.qp, coder.scratch.transpose, pixels.block);
    }
    const uint32_t blocks = (luma_is_due && !state.transform_8x8 ? kLumaGroups : 0) | kChromaAcGroups;
    out_of_range |= coder.add_4x4_blocks(team, levels, state.coded_groups, blocks, pixels);
    if (out_of_range || is_too_large(team, coder, state, cost, levels)) state = {MbType::kPcm, false, 0, 0, 0};
  }
  if (state.type == MbType::kPcm) {
    team.each(4 * kMbBlocks, [&](int i) {
      const auto sample = [&](int x) {
        return greater(byte_of(coder.source.block[i / 4].row[i % 4], x), job.lowest_pcm);
      };
      pixels.block[i / 4].row[i % 4] = pack(sample(0), sample(1), sample(2), sample(3));
    });
  }
  store_mb(team, job.layout, job.work.unfiltered, mb, pixels);
  team.each([&](int lane) {
    if (lane == 0) job.work.states[mb.index] = state;
    if (lane < 8 && state.intra()) job.work.motion[mb.index].mv[lane >> 2][lane & 3] = Mv::unused();
    if (!has_bit(state.coded_groups, lane)) return;
    int16_t* out = job.work.levels[mb.index].value + 16 * lane;
    store(out, load<Run>(levels + 16 * lane));
    store(out + 8, load<Run>(levels + 16 * lane + 8));
  });
}

}  // namespace warpenc::h264
