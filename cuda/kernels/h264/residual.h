// A macroblock's residual: what to send of it, what that costs, and the samples that a decoder makes of it.
#pragma once

#include "cuda/kernels/core/distortion.h"
#include "cuda/kernels/h264/original.h"
#include "cuda/kernels/h264/quantise.h"

namespace warpenc::h264 {

inline constexpr uint32_t kLumaGroups = 0xFFFFU;
inline constexpr uint32_t kChromaAcGroups = 0xFFU << kChromaAcGroup;
inline constexpr uint32_t kChromaDcGroups = 3U << kChromaDcGroup;

struct ResidualScratch {
  Coefficients coefficients;
  TransposeScratch transpose;
  int16_t dcs[kLumaBlocks];
};

struct Residual {
  int cost;
  uint32_t coded_groups;
};

// Where a function takes `levels`, null asks only for the cost.
struct ResidualCoder {
  const FrameJob& job;
  ResidualScratch& scratch;
  const MbPixels& source;
  int qp;
  int lambda;

  [[nodiscard]] WARPENC_FN int qp_of_chroma() const { return chroma_qp(qp, job.chroma_qp_offset); }

  // Quantises the first `count` 4x4 or 8x8 blocks of the scratch's coefficients.
  WARPENC_FN Quantised quantise_4x4(auto& team, int count, int16_t* levels) const {
    return quantise<2>(
        team, job.model, lambda, job.model.block_4x4,
        [&](int lane) {
          return RunSetup{lane < 2 * count ? kRuns4x4 + (lane & 1) : -1, qp};
        },
        scratch.coefficients.value, levels);
  }

  WARPENC_FN Quantised quantise_8x8(auto& team, int16_t* levels) const {
    return quantise<8>(
        team, job.model, lambda, job.model.block_8x8,
        [&](int lane) {
          return RunSetup{lane & 7, qp};
        },
        scratch.coefficients.value, levels);
  }

  WARPENC_FN Residual luma_8x8(auto& team, const MbPixels& prediction, int16_t* levels) const {
    forward_8x8(
        team, [&](int k) { return &source.block[4 * k]; }, [&](int k) { return &prediction.block[4 * k]; },
        scratch.transpose, scratch.coefficients.value);
    const Quantised q = quantise_8x8(team, levels);
    return {team.sum([&](int lane) { return q.uncoded[lane] + (lane % 8 == 0 ? q.change[lane] : 0); }),
            groups_of(q.coded_runs)};
  }

  // With `dc_apart`, the DCs are left in the scratch for luma_dc, and the blocks stand or fall together.
  WARPENC_FN Residual luma_4x4(auto& team, const MbPixels& prediction, bool dc_apart, int16_t* levels) const {
    team.each(kLumaBlocks, [&](int block) {
      scratch.dcs[block] = static_cast<int16_t>(
          forward_4x4(source.block[block], prediction.block[block], dc_apart, scratch.coefficients.value + 16 * block));
    });
    const Quantised q = quantise_4x4(team, kLumaBlocks, levels);
    const int uncoded = team.sum([&](int lane) { return q.uncoded[lane]; });
    if (q.coded_runs == 0) return {uncoded, 0};
    auto change =
        team.map([&](int lane) { return q.change[lane] + (lane % 8 == 0 ? lambda * job.model.quadrant_4x4 : 0); });
    // Two lanes share a block, and the first has its sums. Intra 16x16 keeps all its blocks or none, and others go by
    // quadrant.
    team.sum_across(change, (dc_apart ? within(kLanes) : within(8)) & ~within(2));
    const auto pays = [&](int lane) { return change[lane] < 0 && (dc_apart ? lane == 0 : lane % 8 == 0); };
    const uint32_t kept = team.ballot(pays) * (dc_apart ? ~0U : bits_below(8));
    return {uncoded + team.sum([&](int lane) { return pays(lane) ? change[lane] : 0; }),
            groups_of(q.coded_runs & kept)};
  }

  WARPENC_FN Residual luma_dc(auto& team, int16_t* levels) const {
    int16_t* coefficients = scratch.coefficients.value;
    // The largest is 128 * 1023, so deep ones are halved once more.
    team.each(16, [&](int i) {
      const int dc = luma_dc_transform([&](int x, int y) { return scratch.dcs[block_at(x, y)]; }, i % 4, i / 4);
      coefficients[scan_position(4, i % 4, i / 4)] = coefficient_of((dc + (dc > 0)) >> 1);
    });
    const Quantised q = quantise<2>(
        team, job.model, lambda, 0,
        [&](int lane) {
          return RunSetup{lane < 2 ? kRunOfDcs : -1, qp, 2 * kHalvings};
        },
        coefficients, levels == nullptr ? nullptr : levels + 16 * kLumaDcGroup);
    return {team.sum([&](int lane) { return q.uncoded[lane] + (lane == 0 ? q.change[lane] : 0); }),
            groups_of(q.coded_runs) << kLumaDcGroup};
  }

  // Lanes 0 to 15 take the AC levels, and lanes 16 and 18 the DCs.
  WARPENC_FN Residual chroma(auto& team, const MbPixels& prediction, int16_t* levels) const {
    int16_t* coefficients = scratch.coefficients.value + 16 * kChromaAcGroup;
    team.each(8, [&](int i) {
      const int block = kLumaBlocks + i;
      scratch.dcs[i] =
          static_cast<int16_t>(forward_4x4(source.block[block], prediction.block[block], true, coefficients + 16 * i));
    });
    team.each([&](int lane) {
      const int dc = lane % 16 < 4 ? chroma_dc_transform(scratch.dcs + 4 * (lane / 16), lane % 16) : 0;
      coefficients[16 * 8 + lane] = static_cast<int16_t>(dc);
    });
    const int chroma_qp = qp_of_chroma();
    const int dearer = lambda * job.model.chroma_price >> 8;
    const Quantised q = quantise<2>(
        team, job.model, dearer, job.model.block_4x4 / 2,
        [&](int lane) {
          return RunSetup{lane < 16 ? kRuns4x4 + (lane & 1) : lane < 20 ? kRunOfDcs : -1, chroma_qp};
        },
        coefficients, levels == nullptr ? nullptr : levels + 16 * kChromaAcGroup);
    const int uncoded = team.sum([&](int lane) { return q.uncoded[lane]; });
    if (q.coded_runs == 0) return {job.model.weigh_chroma(uncoded), 0};
    const auto change_in = [&](uint32_t lanes) {
      return team.sum([&](int lane) { return has_bit(lanes, lane) ? q.change[lane] : 0; });
    };
    constexpr uint32_t kAcLanes = lanes_from(0, 16, 2);
    constexpr uint32_t kDcLanes = lanes_from(16, 20, 2);
    const int ac = lesser(change_in(kAcLanes) + dearer * job.model.chroma_ac, 0);
    const int all = lesser(change_in(kDcLanes) + dearer * job.model.chroma_dc + ac, 0);
    const uint32_t kept = all == 0 ? 0 : ac == 0 ? kChromaDcGroups : kChromaDcGroups | kChromaAcGroups;
    return {job.model.weigh_chroma(uncoded + all), groups_of(q.coded_runs) << kChromaAcGroup & kept};
  }

  // Adds the 4x4 residuals of the blocks in `blocks` to `pixels`, and says whether any broke the range.
  WARPENC_FN bool add_4x4_blocks(auto& team, const int16_t* levels, uint32_t coded_groups, uint32_t blocks,
                                 MbPixels& pixels) const {
    auto broken = team.map([](int /*lane*/) { return false; });
    team.each(kMbBlocks, [&](int block) {
      if (!has_bit(blocks, block)) return;
      const int plane = block_plane(block);
      const int block_qp = plane == 0 ? qp : qp_of_chroma();
      const int dc_group = plane == 0 ? kLumaDcGroup : kChromaDcGroup + plane - 1;
      const int16_t* dcs = levels + 16 * dc_group;
      int dc = 0;
      if (has_bit(coded_groups, dc_group)) {
        const auto level_at = [&](int x, int y) { return dcs[scan_position(4, x, y)]; };
        dc = plane == 0 ? scale_luma_dc(luma_dc_transform(level_at, block_x(block) / 4, block_y(block) / 4), qp)
                        : scale_chroma_dc(chroma_dc_transform(dcs, block & 3), block_qp);
      }
      const bool coded = has_bit(coded_groups, block);
      if (!coded && dc == 0) return;
      Block4 samples = pixels.block[block];
      broken[block] = add_4x4(coded ? levels + 16 * block : nullptr, dc, block_qp, samples);
      pixels.block[block] = samples;
    });
    return team.ballot([&](int lane) { return broken[lane]; }) != 0;
  }
};

// Of this many 16ths of a squared step. At the highest deep QP the square is 58368^2, which needs the sign's bit.
WARPENC_FN int squared_error_of(int sixteenths, int qp) {
  const auto step = static_cast<uint32_t>(step_q8(qp) >> 2);
  return static_cast<int>(step * step / 256 * sixteenths >> 8);
}

// Assumes that the rival's residual serves, and that any further error stays.
constexpr ResidualCosts guessed_costs(const ResidualCosts& rival, int uncoded, int luma) {
  return {rival.coded < kHugeCost ? rival.coded + greater(uncoded - rival.uncoded, 0) : kHugeCost, uncoded, luma};
}

// The costs of an inter prediction with its best residual and with none.
WARPENC_FN ResidualCosts measure_residual(auto& team, const ResidualCoder& coder, const MbPixels& prediction,
                                          const PredictionError& error, bool both_transforms) {
  const FrameJob& job = coder.job;
  Residual luma{error.luma, 0};
  Residual chroma{error.chroma, 0};
  const auto consider = [](Residual& best, const Residual& other) {
    if (other.coded_groups != 0 && other.cost < best.cost) best = other;
  };
  // A bit for each block whose 8x8 block has enough error for a level to pay.
  auto errors =
      team.map([&](int lane) { return lane < kMbBlocks ? ssd(coder.source.block[lane], prediction.block[lane]) : 0; });
  team.sum_across(errors, within(4));
  const int luma_floor = squared_error_of(job.model.quiet_ssd, coder.qp);
  const int chroma_floor = squared_error_of(job.model.quiet_ssd, coder.qp_of_chroma());
  const uint32_t loud =
      team.ballot([&](int lane) { return errors[lane] > (lane < kLumaBlocks ? luma_floor : chroma_floor); });
  if ((loud & kLumaGroups) != 0) {
    if (job.transform_8x8) consider(luma, coder.luma_8x8(team, prediction, nullptr));
    if (!job.transform_8x8 || both_transforms) consider(luma, coder.luma_4x4(team, prediction, false, nullptr));
  }
  if ((loud & kChromaAcGroups) != 0) consider(chroma, coder.chroma(team, prediction, nullptr));
  const bool any = (luma.coded_groups | chroma.coded_groups) != 0;
  // A residual is taken to bring texture back as it takes the cost down.
  const int left_q8 = luma.coded_groups == 0 ? 256 : luma.cost / (error.luma / 256 + 1);
  const auto texture = static_cast<int>(int64_t{error.texture} * left_q8 * left_q8 >> 16);
  return {any ? luma.cost + chroma.cost + texture + job.model.lambda * job.model.residual : kHugeCost, error.total(),
          error.luma};
}

}  // namespace warpenc::h264
