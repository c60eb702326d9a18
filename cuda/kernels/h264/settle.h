// Chooses among a macroblock's survivors with its neighbours' motion known, and really tries skip or direct.
//
// While it waits for them it may decide on the last pass's estimate, and then decides again only where they differ.
#pragma once

#include "cuda/kernels/h264/cheap_vectors.h"
#include "cuda/kernels/h264/inter_prediction.h"
#include "cuda/kernels/h264/residual.h"
#include "cuda/kernels/h264/vector_prediction.h"

namespace warpenc::h264 {

// What a macroblock tells later ones beside its vectors. It takes the mail slot of the first, which none of them needs.
struct Note {
  int skipped;
  int intra_chain;  // The time that intra coding will take to get to its end, in about 4 microseconds.

  static constexpr Note of(uint32_t word) { return {static_cast<int>(word & 1), static_cast<int>(word >> 1)}; }
  [[nodiscard]] constexpr uint32_t word() const { return skipped | intra_chain << 1; }
};

struct Settle : MbKernel {
  static constexpr const char* kName = "settle";
  static constexpr bool kWavefront = true;
  static constexpr int kOccupancy = 16;
  struct Scratch {
    Neighbours neighbours;
    ResidualScratch residual;
    MbPixels source;
    MbPixels prediction;
    Survivors survivors;
    int totals[kSurvivors];
    Motion trial;
  };

  // The survivor that has the inferred motion.
  struct Inferred {
    int place;
    Header header;
  };

  // Whether a prediction comes near enough to the best survivor's to win with a residual.
  static WARPENC_FN bool may_win_coded(const FrameJob& job, const ResidualCosts& rival, int rival_total, int uncoded,
                                       const Header& header) {
    const int body = lesser(rival.coded, rival.uncoded);
    const int saving = rival_total - body - job.model.lambda * header.bits;
    return uncoded - rival.uncoded < 2 * saving + (rival.uncoded - body) / 4;
  }

  // Assumes that the rival's residual serves, and that any further error stays.
  static WARPENC_FN ResidualCosts guessed_costs(const ResidualCosts& rival, int uncoded, int luma) {
    return {rival.coded < kHugeCost ? rival.coded + greater(uncoded - rival.uncoded, 0) : kHugeCost, uncoded, luma};
  }

  // Puts the inferred motion in the worst survivor's place.
  static WARPENC_FN Inferred try_inferred(auto& team, Scratch& scratch, const ResidualCoder& coder, const MbPlace& mb,
                                          bool hurry) {
    const FrameJob& job = coder.job;
    const Motion& inferred = scratch.neighbours.inferred;
    predict_inter(team, job, mb, inferred, scratch.prediction);
    const PredictionError error = prediction_error(team, coder, scratch.prediction);
    // P_Skip's vector is nearly always the predicted one.
    const Header header{job.type == SliceType::kB ? job.model.direct : job.model.whole + 2 * difference_bits(0), true};
    ResidualCosts costs{kHugeCost, error.total(), error.luma};
    const int best = ranked(scratch.totals, 1);
    const ResidualCosts rival = scratch.survivors.costs[best];
    if (rival.coded < kHugeCost && may_win_coded(job, rival, scratch.totals[best], costs.uncoded, header)) {
      costs = hurry ? guessed_costs(rival, costs.uncoded, costs.luma)
                    : measure_residual(team, coder, scratch.prediction, error, job.effort.both_transforms);
    }
    const int worst = ranked(scratch.totals, -1);
    team.each(8, [&](int i) {
      scratch.survivors.motion[worst].mv[i >> 2][i & 3] = inferred.mv[i >> 2][i & 3];
      if (i == 0) scratch.survivors.costs[worst] = costs;
    });

    return {worst, header};
  }

  // Prices the survivors against the scratch's neighbours.
  static WARPENC_FN Inferred price(auto& team, Scratch& scratch, const ResidualCoder& coder, const MbPlace& mb,
                                   bool hurry) {
    const auto headers = price_survivors(team, coder.job, scratch.neighbours, scratch.survivors, scratch.totals);
    const uint32_t inferred = team.ballot([&](int lane) { return headers[lane].inferred; });
    if (inferred == 0) return try_inferred(team, scratch, coder, mb, hurry);
    return {lowest_bit(inferred) / 8, team.get(headers, lowest_bit(inferred))};
  }

  // If the best cheap vector beats the best survivor, it takes the place of another than the inferred.
  static WARPENC_FN void try_cheap_vectors(auto& team, Scratch& scratch, const ResidualCoder& coder, const MbPlace& mb,
                                           int inferred) {
    const FrameJob& job = coder.job;
    Survivors& survivors = scratch.survivors;
    const int best = ranked(scratch.totals, 1);
    const ResidualCosts rival = survivors.costs[best];
    // It may save the header, and hardly more than half of the error.
    const int most_gain = scratch.totals[best] - lesser(rival.coded, rival.uncoded) + rival.luma / 2;
    if (most_gain <= job.model.lambda * (type_bits(job, kWhole) + 2 * difference_bits(0))) return;
    const CheapVector cheap = best_cheap_vector(team, job, mb, coder.qp, scratch.source, scratch.neighbours,
                                                survivors.motion[ranked(scratch.totals, 1, inferred)]);
    const auto total_with = [&](int uncoded) {
      return total_cost(job.model, {cheap.bits, false}, guessed_costs(rival, uncoded, cheap.luma_cost));
    };
    // Chroma and texture are measured only if it wins with those of the rival.
    if (total_with(cheap.luma_cost + rival.uncoded - rival.luma) >= scratch.totals[best]) return;

    team.each(8, [&](int i) { scratch.trial.mv[i >> 2][i & 3] = i >> 2 == cheap.list ? cheap.mv : Mv::unused(); });
    if (has_survived(team, survivors, scratch.trial)) return;
    predict_inter(team, job, mb, scratch.trial, scratch.prediction);
    const int uncoded = prediction_error(team, coder, scratch.prediction).total();
    if (total_with(uncoded) >= scratch.totals[best]) return;
    const int place = ranked(scratch.totals, -1, inferred);
    team.each(8, [&](int i) {
      survivors.motion[place].mv[i >> 2][i & 3] = scratch.trial.mv[i >> 2][i & 3];
      if (i > 0) return;
      survivors.costs[place] = guessed_costs(rival, uncoded, cheap.luma_cost);
      scratch.totals[place] = total_with(uncoded);
    });
  }

  // Waits for the true neighbours, sums up their notes, and says whether their motion differs from the estimate.
  static WARPENC_FN bool hear_neighbours(auto& team, Scratch& scratch, const Job& job, const MbPlace& mb, int still,
                                         Note& heard) {
    constexpr int kVectors = 2 * kOwn;
    const auto slots = team.map([&](int lane) {
      return lane < kVectors ? neighbour_slot(job, mb, lane) : 8 * earlier_neighbour(job, mb, lane - kVectors);
    });
    const auto words = team.receive(job.wavefront, [&](int lane) { return slots[lane]; });
    const auto note = [&](int lane) { return Note::of(lane < kVectors ? 0 : words[lane]); };
    // The skip flag's context counts the left and the top neighbour.
    constexpr uint32_t kLeftAndTop = lanes_from(kVectors, kVectors + 4, 2);
    heard.skipped = count_bits(team.ballot([&](int lane) { return note(lane).skipped != 0; }) & kLeftAndTop);
    heard.intra_chain = -team.min([&](int lane) { return -note(lane).intra_chain; });
    const auto vector = [&](int i) { return slots[i] < 0 ? Mv::absent() : Mv{words[i]}; };
    const bool changed = !job.effort.settle_ahead || team.ballot([&](int lane) {
      return lane < kVectors && vector(lane) != scratch.neighbours.mv[lane >= kOwn][lane - kOwn * (lane >= kOwn)];
    }) != 0;
    if (changed) set_neighbours(team, job, still, vector, scratch.neighbours);
    return changed;
  }

  // Intra macroblocks that touch are coded one after another. A penalty that grows along such a chain breaks it where
  // inter is nearly as good.
  static WARPENC_FN bool prefers_intra(const Job& job, int intra_cost, int inter_cost, int chain) {
    const int reach = 64 * chain / job.effort.intra_chain;
    return intra_cost < with_margin(inter_cost, 64 - (job.effort.chain_penalty * reach * reach * reach >> 18));
  }

  // Whether intra refresh forbids the motion. Deblocking carries stale samples 3 columns into the clean part of the
  // reference, and interpolation reads 3 further.
  static WARPENC_FN bool must_refresh(const Job& job, const MbPlace& mb, const Motion& motion) {
    if (mb.x >= job.refreshed.first) return mb.x < job.refreshed.end;
    const Mv* mv = motion.mv[0];
    const int reach = greater(greater(mv[0].x(), mv[1].x()), greater(mv[2].x(), mv[3].x()));
    return reach > 4 * (16 * (job.refreshed.first - mb.x) - 6);
  }

  // Smaller blocks in the last column would predict from the stale macroblock above and to the right.
  static WARPENC_FN int refresh_types(const Job& job, const MbPlace& mb, int probed) {
    if (mb.x + 1 == job.refreshed.end && job.refreshed.end < job.layout.mb_width) return kPlanIntra16x16;
    return probed != 0 ? probed : kPlanIntra16x16 | (job.transform_8x8 ? kPlanIntra8x8 : kPlanIntra4x4);
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const MbPlace mb = place_of(job.layout, index);
    const ResidualCoder coder{job, scratch.residual, scratch.source, job.qps[index], job.model.level_lambda};
    const int still = colocated_still(job, mb);
    Survivors& survivors = scratch.survivors;
    copy_words(team, survivors, job.work.survivors[index]);
    load_mb(team, job.layout, job.source, mb, scratch.source);
    const bool ahead = job.effort.settle_ahead;
    if (ahead) load_neighbours(team, job, job.work.estimate, mb, still, scratch.neighbours);

    Note heard{};
    Inferred inferred{};
    WARPENC_NO_UNROLL
    for (int heard_yet = !ahead; heard_yet < 2; ++heard_yet) {
      if (heard_yet && !hear_neighbours(team, scratch, job, mb, still, heard)) break;
      inferred = price(team, scratch, coder, mb, heard_yet);
    }
    team.once([&] {
      scratch.totals[inferred.place] = total_cost(job.model, inferred.header, survivors.costs[inferred.place],
                                                  job.model.skip_context * (1 - heard.skipped));
    });
    if (job.effort.tries_predictors) try_cheap_vectors(team, scratch, coder, mb, inferred.place);

    const int best = ranked(scratch.totals, 1);
    const bool coded = has_residual(scratch.totals[best]);
    const bool refresh = must_refresh(job, mb, survivors.motion[best]);
    const int types = refresh ? refresh_types(job, mb, survivors.intra_types) : survivors.intra_types;
    const bool intra = refresh || prefers_intra(job, survivors.intra_cost, scratch.totals[best], heard.intra_chain);
    const int intra_time = 1 + 6 * has_bit(types, 0) + 3 * has_bit(types, 1) + has_bit(types, 2);
    const int chain = lesser(heard.intra_chain + intra_time, job.effort.intra_chain);
    const Note note{!intra && !coded && best == inferred.place, intra ? chain : 0};
    team.each(8, [&](int i) {
      const Mv mv = intra ? Mv::unused() : survivors.motion[best].mv[i >> 2][i & 3];
      team.send(job.wavefront, 8 * index + i, i == 0 ? note.word() : mv.bits);
      job.work.motion[index].mv[i >> 2][i & 3] = mv;
      if (i > 0) return;
      job.work.plans[index] = static_cast<uint8_t>(intra ? types : coded ? kPlanCoded : kPlanUncoded);
      job.work.intra_starts[index] = static_cast<uint8_t>(intra ? heard.intra_chain : kNotIntra);
    });
    if (!job.last_pass) copy_words(team, job.work.survivors[index], survivors);
  }
};

}  // namespace warpenc::h264
