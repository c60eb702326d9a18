// Codes a macroblock as intra. The quantiser takes sixteen 4x4 or four 8x8 blocks at once, so all nine 4x4
// directions, or the best four 8x8 directions by SATD, are compared by rate and distortion in the time of one.
#pragma once

#include "cuda/kernels/h264/intra_border.h"
#include "cuda/kernels/h264/residual.h"

namespace warpenc::h264 {

using ModeKey = CostKey<2>;  // The four modes of a whole luma or chroma block.
using DirectionKey = CostKey<4>;

struct IntraScratch {
  ResidualScratch residual;
  MbPixels source;
  IntraCoding codings[2];  // The best so far, and the one being tried.
  Block4 predictions[4 * kDirections];
  alignas(16) int16_t levels[16 * kLumaBlocks];
  Canvas canvas;
  Taps taps;
  int satds[4 * kDirections];
};

struct IntraResult {
  MbState state;
  int cost;
  bool out_of_range;
  int coding;      // Which of the scratch's holds it.
  int good_types;  // Those that came close to the best.
};

// What intra must beat.
struct Rival {
  int cost = kHugeCost - 1;
  int slack = 64;  // See Effort::intra_slack.

  // A probe must cost under four fifths of it, which is about 3/64 for each 4x4 block.
  [[nodiscard]] constexpr bool is_out_of_reach(int spent, int blocks) const {
    return spent > with_margin(cost, slack + 3 * blocks);
  }
};
inline constexpr int kGivenUp = kHugeCost + 1;

struct WholeChoice {
  int mode;
  int satd;
};

struct IntraCoder {
  const FrameJob& job;
  IntraScratch& scratch;
  ResidualCoder coder;
  Available available;

  static WARPENC_FN IntraCoder of(const FrameJob& job, IntraScratch& scratch, const MbPlace& mb, int qp, int lambda) {
    return {job, scratch, {job, scratch.residual, scratch.source, qp, lambda}, available_to(job, mb)};
  }

  [[nodiscard]] WARPENC_FN Block4 predict_16x16(int mode, int block) const {
    return predict_whole<16>(scratch.canvas.at(0, 0, 0), available, mode, block_x(block), block_y(block));
  }

  [[nodiscard]] WARPENC_FN WholeChoice choose_16x16(auto& team) const {
    int best = INT32_MAX;
    WARPENC_NO_UNROLL
    for (int pair = 0; pair < 4; pair += 2) {
      const auto mode = [&](int lane) { return pair + (lane >> 4); };
      auto sums = team.map(
          [&](int lane) { return satd(scratch.source.block[lane & 15], predict_16x16(mode(lane), lane & 15)); });
      team.sum_across(sums, within(16));
      best = lesser(best, team.min([&](int lane) {
        return is_available(mode(lane), available) ? ModeKey::of(sums[lane], mode(lane)) : INT32_MAX;
      }));
    }
    return {ModeKey::index(best), ModeKey::cost(best)};
  }

  WARPENC_FN IntraResult code_16x16(auto& team, int mode, IntraCoding& out) const {
    team.each(kLumaBlocks, [&](int block) { out.pixels.block[block] = predict_16x16(mode, block); });
    const Residual ac = coder.luma_4x4(team, out.pixels, true, out.levels.value);
    const Residual dc = coder.luma_dc(team, out.levels.value);
    IntraResult result{};
    result.state = {MbType::kIntra16x16, false, static_cast<uint8_t>(mode), 0, ac.coded_groups | dc.coded_groups};
    result.cost = ac.cost + dc.cost + coder.lambda * job.model.intra_16x16;
    return result;
  }

  // Flat prediction, and no residual.
  WARPENC_FN IntraResult code_blank(auto& team) const {
    team.each(kMbBlocks, [&](int block) {
      scratch.codings[0].pixels.block[block] =
          block < kLumaBlocks ? predict_16x16(kDc, block)
                              : predict_whole<8>(scratch.canvas.at(block_plane(block), 0, 0), available, kDc,
                                                 block_x(block & 3), block_y(block & 3));
    });
    IntraResult result{};
    result.state = {MbType::kIntra16x16, false, kDc, static_cast<uint8_t>(chroma_mode_number(kDc)), 0};
    return result;
  }

  // Transforms and quantises the candidates for one block. A candidate's lanes get its cost, and its direction.
  WARPENC_FN Quantised try_4x4(auto& team, int block, Lanes<int>& directions) const {
    team.each(kDirections, [&](int mode) {
      const Block4 prediction = predict_direction<4>(scratch.taps, mode);
      scratch.predictions[mode] = prediction;
      forward_4x4(scratch.source.block[block], prediction, false, scratch.residual.coefficients.value + 16 * mode);
    });
    directions = team.map([](int lane) { return lane / 2; });
    return coder.quantise_4x4(team, kDirections, scratch.levels);
  }

  WARPENC_FN Quantised try_8x8(auto& team, int block, uint32_t allowed, int predicted, Lanes<int>& directions) const {
    team.each(4 * kDirections, [&](int i) {
      const Block4 prediction = predict_direction<8>(scratch.taps, i);
      scratch.predictions[i] = prediction;
      scratch.satds[i] = satd(scratch.source.block[block + i % 4], prediction);
    });
    const int lambda = satd_lambda(job.model, coder.qp);
    const auto keys = team.map([&](int mode) {
      if (mode >= kDirections) return INT32_MAX;
      const int* parts = scratch.satds + 4 * mode;
      const int cost =
          ((parts[0] + parts[1] + parts[2] + parts[3]) << kSatdShift) + lambda * job.model.mode_bits(mode, predicted);
      return DirectionKey::of(has_bit(allowed, mode) ? cost : 1 << 26, mode);
    });
    int shortlist = 0;  // A hexadecimal digit for each.
    int last = -1;
    WARPENC_UNROLL
    for (int k = 0; k < 4; ++k) {
      last = team.min([&](int lane) { return keys[lane] > last ? keys[lane] : INT32_MAX; });
      shortlist |= DirectionKey::index(last) << (4 * k);
    }
    const auto direction = [&](int k) { return (shortlist >> (4 * k)) & 15; };
    directions = team.map([&](int lane) { return direction(lane / 8); });
    forward_8x8(
        team, [&](int /*k*/) { return &scratch.source.block[block]; },
        [&](int k) { return &scratch.predictions[4 * direction(k)]; }, scratch.residual.transpose,
        scratch.residual.coefficients.value);
    return coder.quantise_8x8(team, scratch.levels);
  }

  template <int kSize>
  WARPENC_FN void code_block(auto& team, int block, IntraCoding& out, IntraResult& result) const {
    constexpr int kParts = kSize * kSize / 16;
    const int x = block_x(block);
    const int y = block_y(block);
    const Available edges = available_to(available, block, kSize);
    const uint32_t allowed = available_directions(edges);
    const int predicted = scratch.canvas.predicted_mode_at(x, y);
    make_taps<kSize>(team, scratch.canvas.at(0, x, y), edges, scratch.taps);

    Lanes<int> directions;
    Quantised q = kSize == 4 ? try_4x4(team, block, directions) : try_8x8(team, block, allowed, predicted, directions);
    team.sum_across(q.uncoded, within(2 * kParts));
    const auto costs = team.map([&](int lane) {
      if (!has_bit(allowed, directions[lane])) return INT32_MAX;
      return q.uncoded[lane] + q.change[lane] + coder.lambda * job.model.mode_bits(directions[lane], predicted);
    });
    const int cost = team.min([&](int lane) { return costs[lane]; });
    const int winner = lowest_bit(team.ballot([&](int lane) { return costs[lane] == cost; }));
    const int mode = team.get(directions, winner);
    const uint32_t groups = groups_of(q.coded_runs >> winner) & bits_below(kParts);
    const int16_t* levels = scratch.levels + 8 * winner;
    Block4* pixels = scratch.predictions + kParts * mode;
    if (groups != 0) {
      result.out_of_range |= kSize == 8 ? add_8x8(team, levels, groups, coder.qp, scratch.residual.transpose, pixels)
                                        : add_one_4x4(team, levels, coder.qp, *pixels);
    }
    team.each(4 * kParts, [&](int i) {
      const int part = i / 4;
      const Row4 row = pixels[part].row[i % 4];
      out.pixels.block[block + part].row[i % 4] = row;
      store(scratch.canvas.samples + Canvas::offset(0, x + block_x(part), y + block_y(part) + i % 4), row);
      if (groups != 0) store(out.levels.value + 16 * block + 4 * i, load<uint64_t>(levels + 4 * i));
      if (i % 4 != 0) return;
      out.modes.mode[block + part] = static_cast<int8_t>(mode);
      scratch.canvas.mode_at(x + block_x(part), y + block_y(part)) = static_cast<int8_t>(mode);
    });
    const bool opens_quadrant = kSize == 4 && groups != 0 && ((result.state.coded_groups >> (block & 12)) & 15) == 0;
    result.cost += cost + (opens_quadrant ? coder.lambda * job.model.quadrant_4x4 : 0);
    result.state.coded_groups |= groups << block;
  }

  // Gives up once the cost passes `bound`, or falls behind the rival.
  template <int kSize>
  WARPENC_FN IntraResult code_blocks(auto& team, auto& border, int bound, Rival rival, IntraCoding& out) const {
    IntraResult result{};
    result.state = {kSize == 4 ? MbType::kIntra4x4 : MbType::kIntra8x8, kSize == 8, 0, 0, 0};
    result.cost = coder.lambda * job.model.intra_nxn;
    WARPENC_NO_UNROLL
    for (int block = 0; block < kLumaBlocks && result.cost <= bound; block += kSize * kSize / 16) {
      if (rival.is_out_of_reach(result.cost, block)) {
        result.cost = kGivenUp;
        break;
      }
      if (block % 4 == 0) border.await(team, border_of_quadrant(block / 4));
      code_block<kSize>(team, block, out, result);
      if (kSize == 8 || block % 4 == 3) border.offer(team, block / 4, out);
    }
    return result;
  }

  WARPENC_FN void code_chroma(auto& team, IntraCoding& out, IntraResult& result) const {
    const auto block = [](int lane) { return kLumaBlocks + (lane & 7); };
    const auto bits = [&](int mode) { return chroma_mode_bits(job.model, mode); };
    const auto predictions = team.map([&](int lane) {
      return predict_whole<8>(scratch.canvas.at(block_plane(block(lane)), 0, 0), available, lane >> 3,
                              block_x(lane & 3), block_y(lane & 3));
    });
    auto sums = team.map([&](int lane) { return satd(scratch.source.block[block(lane)], predictions[lane]); });
    team.sum_across(sums, within(8));
    const int lambda = satd_lambda(job.model, coder.qp_of_chroma());
    const int mode = ModeKey::index(team.min([&](int lane) {
      const int cost = (sums[lane] << kSatdShift) + lambda * bits(lane >> 3);
      return is_available(lane >> 3, available) ? ModeKey::of(cost, lane >> 3) : INT32_MAX;
    }));
    team.each([&](int lane) {
      if (lane >> 3 == mode) out.pixels.block[block(lane)] = predictions[lane];
    });
    const Residual chroma = coder.chroma(team, out.pixels, out.levels.value);
    result.cost += chroma.cost + coder.lambda * bits(mode);
    result.state.chroma_mode = static_cast<uint8_t>(chroma_mode_number(mode));
    result.state.coded_groups |= chroma.coded_groups;
  }

  // The best of `types`, a set of MbPlan bits. Its pixels still lack the residual of chroma and of intra 16x16.
  // If nothing costs less than the rival, the cost is huge.
  WARPENC_FN IntraResult code(auto& team, auto& border, int types, int mode_16x16, Rival rival = {}) const {
    const int limit = rival.cost;
    IntraResult best{};
    best.cost = kHugeCost;
    int costs[3] = {kHugeCost, kHugeCost, kHugeCost};
    const auto consider = [&](const IntraResult& result, int& cost) {
      cost = result.cost;
      if (result.cost >= best.cost || result.cost > limit) return;
      const int coding = 1 - best.coding;
      best = result;
      best.coding = coding;
    };
    const auto spare = [&]() -> IntraCoding& { return scratch.codings[1 - best.coding]; };
    const auto bound = [&] { return lesser(limit, with_margin(best.cost, job.effort.intra_type_margin) + 64); };
    if ((types & kPlanIntra16x16) != 0) consider(code_16x16(team, mode_16x16, spare()), costs[2]);
    team.keep_pace();
    if ((types & kPlanIntra8x8) != 0) consider(code_blocks<8>(team, border, bound(), rival, spare()), costs[1]);
    team.keep_pace();
    // Smaller blocks are worth trying only where 8x8 did not lose clearly to 16x16.
    const bool smooth = costs[1] < kHugeCost && costs[1] > bound() && costs[2] <= limit && best.state.coded_groups == 0;
    const bool cheap = job.type == SliceType::kI && job.transform_8x8 &&
                       best.cost < job.model.cost_of_bits(job.effort.intra_4x4_threshold);
    if ((types & kPlanIntra4x4) != 0 && !smooth && !cheap && costs[1] != kGivenUp)
      consider(code_blocks<4>(team, border, bound(), rival, spare()), costs[0]);
    if (best.cost == kHugeCost) return best;
    WARPENC_UNROLL
    for (int i = 0; i < 3; ++i) best.good_types |= (costs[i] <= bound()) << i;
    team.keep_pace();
    border.await(team, kWholeBorder & ~border_of_quadrant(1));
    code_chroma(team, scratch.codings[best.coding], best);
    return best;
  }
};

}  // namespace warpenc::h264
