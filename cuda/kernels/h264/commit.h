// Stores a coded macroblock, or I_PCM in its place where it would break a limit of the standard. The entropy coder
// cannot do that later, because by then the picture is a reference.
#pragma once

#include "cuda/kernels/h264/level_record.h"
#include "cuda/kernels/h264/residual.h"

namespace warpenc::h264 {

inline constexpr int kMaxMbBits = 128 + 8 * kPcmBytes;  // Clauses A.3.1 and A.3.2.
inline constexpr int kMaxCavlcLevel = 2063;             // With a level_prefix of 15, the most that all profiles allow.
inline constexpr int kIntraHeaderBits = 128;            // Upper bounds.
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

WARPENC_FN bool passes_bit_limit(auto& team, const FrameJob& job, const MbState& state, const int16_t* levels) {
  const int bits = team.sum([&](int group) {
    if (!job.cabac && state.transform_8x8 && group < kLumaBlocks) {
      const bool coded = ((state.coded_groups >> (group & 12)) & 15) != 0;
      return coded ? cavlc_bits_at_most(levels + 16 * (group & 12) + (group & 3), 4) : 0;
    }
    if (!has_bit(state.coded_groups, group)) return group < kLevelGroups ? 6 : 0;
    return job.cabac ? cabac_bits_at_most(levels + 16 * group) : cavlc_bits_at_most(levels + 16 * group, 1);
  });
  return bits + (state.intra() ? kIntraHeaderBits : kInterHeaderBits) > kMaxMbBits;
}

WARPENC_FN bool is_too_large(auto& team, const ResidualCoder& coder, const MbState& state, int cost,
                             const int16_t* levels) {
  // Above this QP no level passes CAVLC's limit, and a cost this low cannot hide three times the bits.
  if (lesser(coder.qp_of_chroma(), coder.qp) >= 12 + kQpOffset && cost < 16 * 1000 * coder.lambda) return false;
  return passes_bit_limit(team, coder.job, state, levels);
}

// A macroblock on its way from its levels to the picture and its record.
struct Commit {
  MbState state;
  LevelRecord record;

  static WARPENC_FN Commit pcm() { return {{MbType::kPcm, false, 0, 0, 0}, {}}; }

  // Adds the residuals that are still missing from `pixels`, which for luma only intra 4x4 and 8x8 have added already.
  // Where neighbours have been predicted from its first `final_blocks`, even I_PCM leaves those as they are.
  static WARPENC_FN Commit reconstruct(auto& team, const ResidualCoder& coder, const MbState& state, int cost,
                                       bool out_of_range, const int16_t* levels, MbPixels& pixels,
                                       int final_blocks = 0) {
    if (state.coded_groups == 0) return {state, {}};
    const bool luma_is_due = state.type > MbType::kIntra8x8;
    if (luma_is_due && state.transform_8x8) {
      out_of_range |= add_8x8(team, levels, state.coded_groups, coder.qp, coder.scratch.transpose, pixels.block);
    }
    const uint32_t blocks = (luma_is_due && !state.transform_8x8 ? kLumaGroups : 0) | kChromaAcGroups;
    if ((state.coded_groups & (blocks | ~kLumaGroups)) != 0) {
      out_of_range |= coder.add_4x4_blocks(team, levels, state.coded_groups, blocks, pixels);
    }
    const LevelRecord record = LevelRecord::of(team, levels, state.coded_groups);
    if (!out_of_range && record.bytes() <= max_level_bytes(kDepth, false) &&
        !is_too_large(team, coder, state, cost, levels))
      return {state, record};
    team.each(4 * kMbBlocks, [&](int i) {
      const auto sample = [&](int x) {
        return greater(sample_of(coder.source.block[i / 4].row[i % 4], x), coder.job.lowest_pcm);
      };
      if (i / 4 >= final_blocks) pixels.block[i / 4].row[i % 4] = row_of(sample(0), sample(1), sample(2), sample(3));
    });
    return pcm();
  }

  static WARPENC_FN void write_samples(auto& team, const MbPixels& pixels, uint8_t* out) {
    team.each(4 * kMbBlocks, [&](int i) {
      const int block = i < 64 ? block_at(i % 4, i / 16) : 4 * (i / 16) + block_at(i % 2, i % 16 / 8);
      const Row4 row = pixels.block[block].row[(i < 64 ? i / 4 : i / 2) % 4];
      if constexpr (kDepth == 8) return store(out + 4 * i, row);
      constexpr int kBytes = 4 * kDepth / 8;
      uint64_t bits = 0;
      for (int x = 0; x < 4; ++x) bits = bits << kDepth | sample_of(row, x);
      for (int byte = 0; byte < kBytes; ++byte)
        out[kBytes * i + byte] = static_cast<uint8_t>(bits >> 8 * (kBytes - 1 - byte));
    });
  }

  // Pack writes the start of the record, which depends on the neighbours.
  WARPENC_FN void write(auto& team, const FrameJob& job, const MbPlace& mb, const MbPixels& pixels) const {
    store_mb(team, job.layout, job.picture, mb, pixels);
    team.each(8, [&](int i) {
      if (i == 0) job.work.states[mb.index] = state;
      if (state.intra()) job.work.motion[mb.index].mv[i >> 2][i & 3] = Mv::unused();
    });
    if (!state.has_data()) return;
    uint8_t* out = reserve_record(team, job, mb.index, bytes_before_levels(state.type) + record.bytes());
    const bool is_pcm = state.type == MbType::kPcm;
    is_pcm ? write_samples(team, pixels, out + sizeof(MbRecord))
           : record.write(team, out + bytes_before_levels(state.type));
    if (job.estimates) add_estimate(team, job, is_pcm ? 8 * kPcmBytes : record.estimate_bits(team));
  }
};

}  // namespace warpenc::h264
