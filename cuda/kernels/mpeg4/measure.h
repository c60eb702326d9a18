// The true cost of each of a macroblock's options. A lane takes one block of one option.
#pragma once

#include "cuda/kernels/mpeg4/matching.h"
#include "cuda/kernels/mpeg4/prediction.h"
#include "cuda/kernels/mpeg4/quantise.h"

namespace warpenc::mpeg4 {

// All of a macroblock but its blocks, and the vectors that are sent against a predictor.
WARPENC_FN int header_bits(const VopJob& job, const Choice& choice, int pattern) {
  if (choice.mode == Mode::kSkipped) return job.type == PictureType::kP;
  if (choice.mode == Mode::kIntra) {
    const int type =
        job.type == PictureType::kI ? kIntraTypes[0][pattern & 3].length : 1 + kInterTypes[1][pattern & 3].length;
    return type + 1 + kLumaPatterns[pattern >> 2].length + job.model.intra_dcs;
  }
  if (job.type == PictureType::kP) {
    const int type = choice.mode == Mode::kFourVectors ? kFourVectorsType : 0;
    return 1 + kInterTypes[type][pattern & 3].length + kLumaPatterns[15 - (pattern >> 2)].length;
  }
  const int type = 3 + static_cast<int>(choice.mode) - static_cast<int>(Mode::kDirect);  // modb and mb_type.
  if (choice.mode != Mode::kDirect) return type + (pattern != 0 ? 7 : 0);
  if (pattern == 0 && choice.delta == Mv{}) return 1;
  return type + (pattern != 0 ? 6 : 0) + VectorCoding{1, job.unit_shift()}.bits(choice.delta, Mv{});
}

struct Measure : MbKernel {
  static constexpr const char* kName = "measure";
  static constexpr int kOccupancy = 16;
  static constexpr int kConvoy = 8;
  struct Scratch {
    BlockScratch blocks[kLanes];
    Options options;
    int errors[kLanes];   // As costs, without a residual.
    int changes[kLanes];  // What the best residual makes of that.
    int totals[kOptions];
  };

  static WARPENC_FN void measure_block(Scratch& scratch, const Job& job, const MbPlace& mb, int scale, int lambda,
                                       int lane) {
    const Choice& option = scratch.options.of[lane / kBlocks];
    const BlockPlace place = BlockPlace::of(mb, lane % kBlocks);
    scratch.errors[lane] = scratch.changes[lane] = 0;
    if (option.mode == Mode::kNone || place.is_hidden(job.layout)) return;
    const Quantiser quantiser{scale, job.mpeg_quant, option.mode == Mode::kIntra};
    const Block8 prediction = predict(job, mb, lane % kBlocks, option, scratch.blocks[lane]);
    const Block8 source = load_block8(job.layout, job.source, place);
    int error = kErrorCost * squared_error(source, prediction);
    if (quantiser.intra) {
      const int sum = sum_of(source);
      const int dc_step = dc_scaler(scale, place.plane == 0);
      error += kErrorCost * dc_step * dc_step / 12 - sum * sum / (64 / kErrorCost);
    }
    scratch.errors[lane] = error;
    const int threshold = quantiser.threshold(lambda);
    if (error < job.effort.quiet_energy * (threshold * threshold / kErrorCost)) return;
    const uint64_t large = transform(source, prediction, threshold, scratch.blocks[lane]);
    scratch.changes[lane] = choose_levels(quantiser, lambda, large, scratch.blocks[lane], nullptr).change;
  }

  // Costs are in sixteenths of a bit from here on, since neighbours have other lambdas.
  static constexpr int in_bits(int cost, int lambda) {
    return 16 * lesser(cost / lambda, 1 << 20) + 16 * (cost % lambda) / lambda;
  }

  static WARPENC_FN void price(const Scratch& scratch, const Job& job, int lambda, int first_lane, Choice& option) {
    int error = 0;
    int change = 0;
    int pattern = 0;
    WARPENC_UNROLL
    for (int block = 0; block < kBlocks; ++block) {
      error += scratch.errors[first_lane + block];
      change += scratch.changes[first_lane + block];
      if (scratch.changes[first_lane + block] < 0) pattern |= block_bit(block);
    }
    const int coded = change + lambda * header_bits(job, option, pattern);
    const int uncoded = lambda * header_bits(job, option, 0);
    option.pattern = static_cast<uint8_t>(coded < uncoded ? pattern : 0);
    option.bits = header_bits(job, option, option.pattern);
    option.cost = in_bits(greater(error + lesser(coded, uncoded), 0), lambda);
  }

  // The B-frames before a P-frame must copy the reference wherever that skips. Free to choose, each would at best spend
  // a bit on the same error, or some more to come down to the P-frame's.
  static WARPENC_FN int cost_to_b_frames(auto& team, Scratch& scratch, const Job& job, const MbPlace& mb,
                                         int own_error) {
    const int lambda = Wanted::at(job.between_qps_q8[mb.index] + job.excess_qp_q8).lambda(job.model.lambda);
    int cost = 0;
    WARPENC_NO_UNROLL
    for (int first = 0; first < job.between_count; first += kOptions) {
      const int count = lesser(job.between_count - first, kOptions);
      team.each(kBlocks * count, [&](int lane) {
        const BlockPlace place = BlockPlace::of(mb, lane % kBlocks);
        scratch.changes[lane] =
            kErrorCost * squared_error(load_block8(job.layout, job.between[first + lane / kBlocks], place),
                                       load_block8(job.layout, job.refs[0], place));
      });
      cost += team.sum([&](int lane) {
        if (lane >= count) return 0;
        int error = 0;
        for (int block = 0; block < kBlocks; ++block) error += scratch.changes[kBlocks * lane + block];
        return greater(in_bits(greater(error - own_error, 0), lambda) - 16 * job.model.b_remedy, -16);
      });
    }
    return cost;
  }

  // A P-frame's first option is no motion, and a skip may be the cheaper way to say that.
  static WARPENC_FN void try_skip(auto& team, Scratch& scratch, const Job& job, const MbPlace& mb, int lambda) {
    const int error = team.sum([&](int lane) { return lane < kBlocks ? scratch.errors[lane] : 0; });
    int cost = in_bits(error, lambda) + 16;
    if (cost - 16 * job.between_count > scratch.totals[0]) return;
    if (job.between_count > 0) cost += cost_to_b_frames(team, scratch, job, mb, error);
    if (cost > scratch.totals[0]) return;
    team.once([&] {
      Choice& option = scratch.options.of[0];
      option.mode = Mode::kSkipped;
      option.pattern = 0;
      option.bits = 1;
      scratch.totals[0] = option.cost = cost;
    });
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    if (!is_searched(job, index)) return;
    const MbPlace mb = place_of(job.layout, index);
    const int scale = job.steered ? Wanted::at(job.qps_q8[index]).quantiser() : job.work.facts->quantiser;
    const int lambda = job.lambda(index);
    copy_words(team, scratch.options, job.work.options[index]);
    team.each(kOptions * kBlocks, [&](int lane) { measure_block(scratch, job, mb, scale, lambda, lane); });
    team.each(kOptions, [&](int i) {
      Choice& option = scratch.options.of[i];
      scratch.totals[i] = INT32_MAX / 8;
      if (option.mode == Mode::kNone) return;
      price(scratch, job, lambda, kBlocks * i, option);
      if (job.type != PictureType::kP) return;
      scratch.totals[i] = option.cost + 16 * vectors_bits(coding_of(job, 0), estimated_around(job, mb.x, mb.y), option);
    });
    if (job.type == PictureType::kP) {
      try_skip(team, scratch, job, mb, lambda);
      const int best = OptionKey::index(
          team.min([&](int lane) { return lane < kOptions ? OptionKey::of(scratch.totals[lane], lane) : INT32_MAX; }));
      copy_words(team, job.work.motion[index], scratch.options.of[best].motion);
    }
    copy_words(team, job.work.options[index], scratch.options);
  }
};

}  // namespace warpenc::mpeg4
