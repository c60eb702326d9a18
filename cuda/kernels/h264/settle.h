// Chooses among a macroblock's survivors with its neighbours' motion known, and really tries skip or direct.
//
// While it waits for them, it may measure the residual of the motion that their estimate infers.
#pragma once

#include <type_traits>

#include "cuda/kernels/h264/latecomers.h"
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

template <bool kAhead>
struct SettleKernel : MbKernel, ForEachDepth {
  static constexpr const char* kName = "settle";
  static constexpr bool kWavefront = true;
  static constexpr int kOccupancy = kAhead ? 16 : 24;
  static constexpr int kConvoy = kOccupancy;  // So it has its multiprocessors, and their caches, to itself.
  struct Measuring {
    ResidualScratch residual;
    MbPixels source;
    MbPixels prediction;
  };
  struct Scratch {
    Neighbours neighbours;
    Survivors survivors;
    std::conditional_t<kAhead, Measuring, NoScratch> measuring;
  };

  // Modes are the survivors' places, and these.
  static constexpr int kInferred = kSurvivors;
  static constexpr int kCheap = kSurvivors + 1;
  using PlaceKey = CostKey<2>;

  struct Choice {
    int mode;
    int total;
    bool inferred;
    ResidualCosts costs;
  };

  // The survivors against the scratch's neighbours.
  struct Prices {
    Lanes<int> keys;
    uint32_t inferred;  // By lane.

    WARPENC_FN int worst(auto& team) const {
      return PlaceKey::index(-team.min([&](int lane) { return -keys[lane]; }));
    }
    WARPENC_FN Choice best(auto& team, const Survivors& survivors) const {
      const int key = team.min([&](int lane) { return keys[lane]; });
      const int place = PlaceKey::index(key);
      return {place, PlaceKey::cost(key), has_bit(inferred, 8 * place), survivors.costs[place]};
    }
  };

  static WARPENC_FN Prices price(auto& team, const Scratch& scratch, const Job& job, int skip_bias) {
    const auto headers = headers_of(team, job, scratch.neighbours, scratch.survivors.motion);
    return {team.map([&](int lane) {
              const int total = total_cost(job.model, headers[lane], scratch.survivors.costs[lane >> 3], skip_bias);
              return PlaceKey::of(lesser(total, kHugeCost - 1), lane >> 3);
            }),
            team.ballot([&](int lane) { return headers[lane].inferred; })};
  }

  // P_Skip's vector is nearly always the predicted one.
  static WARPENC_FN Header inferred_header(const Job& job) {
    return {job.type == SliceType::kB ? job.model.direct : job.model.whole + 2 * difference_bits(0), true};
  }

  // Whether the inferred prediction comes near enough to the best survivor's to win with a residual.
  static WARPENC_FN bool may_win_coded(const Job& job, const Choice& rival, int uncoded) {
    const int body = lesser(rival.costs.coded, rival.costs.uncoded);
    const int saving = rival.total - body - job.model.lambda * inferred_header(job).bits;
    return uncoded - rival.costs.uncoded < 2 * saving + (rival.costs.uncoded - body) / 4;
  }

  static WARPENC_FN void replace(auto& team, Survivors& survivors, int place, const auto& vector,
                                 const ResidualCosts& costs) {
    team.each(8, [&](int i) {
      survivors.motion[place].mv[i >> 2][i & 3] = vector(i);
      if (i == 0) survivors.costs[place] = costs;
    });
  }

  static WARPENC_FN void measure_ahead(auto& team, Scratch& scratch, const Original& original, const MbPlace& mb,
                                       int still) {
    const FrameJob& job = original.job;
    const Motion& inferred = scratch.neighbours.inferred;
    load_neighbours(team, job, job.work.estimate, mb, still, scratch.neighbours);
    const Prices prices = price(team, scratch, job, 0);
    const Choice rival = prices.best(team, scratch.survivors);
    if (prices.inferred != 0 || rival.costs.coded == kHugeCost) return;
    const MbSamples prediction = predict_inter(team, job, mb, inferred);
    const PredictionError error = original.error(team, prediction);
    if (!may_win_coded(job, rival, error.total())) return;
    Measuring& room = scratch.measuring;
    write_lanes(team, original.samples, room.source);
    write_lanes(team, prediction, room.prediction);
    const ResidualCoder coder{job, room.residual, room.source, original.qp, job.model.level_lambda};
    replace(
        team, scratch.survivors, prices.worst(team), [&](int i) { return inferred.mv[i >> 2][i & 3]; },
        measure_residual(team, coder, room.prediction, error, job.effort.both_transforms));
  }

  static WARPENC_FN bool is_in_earlier_band(const Job& job, const MbPlace& mb, int neighbour) {
    // The left neighbour is one diagonal back, and the top one is two.
    const int back = mb.index - neighbour;
    const bool is_left = back == 1 && mb.x > 0;
    return (mb.x + 2 * mb.y) % job.band < (is_left ? 1 : back - job.layout.mb_width + 2);
  }

  // What a macroblock would mail if it kept to the estimate.
  static WARPENC_FN uint32_t estimated_word(const Job& job, int slot) {
    const int i = slot % Wavefront::kSlots;
    return i == 0 ? Note{}.word() : job.work.estimate[slot / Wavefront::kSlots].mv[i >> 2][i & 3].bits;
  }

  // Waits for the true neighbours, and sums up their notes.
  static WARPENC_FN Note hear_neighbours(auto& team, Scratch& scratch, const Job& job, const MbPlace& mb, int still) {
    constexpr int kVectors = 2 * kOwn;
    const auto slots = team.map([&](int lane) {
      const int vector =
          lane < kVectors ? neighbour_slot(job, mb, lane) : 8 * earlier_neighbour(job, mb, lane - kVectors);
      return Wavefront::kSlots * (vector >> 3) + (vector & 7);
    });
    const uint32_t estimated = job.band == 0 ? 0 : team.ballot([&](int lane) {
      return slots[lane] >= 0 && is_in_earlier_band(job, mb, slots[lane] / Wavefront::kSlots);
    });
    auto words = team.receive(job.wavefront, [&](int lane) { return has_bit(estimated, lane) ? -1 : slots[lane]; });
    if (estimated != 0) {
      team.each([&](int lane) {
        if (has_bit(estimated, lane)) words[lane] = estimated_word(job, slots[lane]);
      });
    }
    set_neighbours(
        team, job, still, [&](int i) { return slots[i] < 0 ? Mv::absent() : Mv{static_cast<uint32_t>(words[i])}; },
        scratch.neighbours);
    const auto note = [&](int lane) { return Note::of(lane < kVectors ? 0 : static_cast<uint32_t>(words[lane])); };
    // The skip flag's context counts the left and the top neighbour.
    constexpr uint32_t kLeftAndTop = lanes_from(kVectors, kVectors + 4, 2);
    return {count_bits(team.ballot([&](int lane) { return note(lane).skipped != 0; }) & kLeftAndTop),
            -team.min([&](int lane) { return -note(lane).intra_chain; })};
  }

  // There is no time to measure a latecomer's residual.
  static WARPENC_FN Choice choose(const Job& job, const Choice& rival, const Latecomers& late, bool tries_inferred,
                                  int skip_bias) {
    Choice best = rival;
    const auto consider = [&](int mode, const Header& header, const PredictionError& error, bool may_be_coded) {
      ResidualCosts costs = guessed_costs(rival.costs, error.total(), error.luma);
      if (!may_be_coded) costs.coded = kHugeCost;
      const int total = total_cost(job.model, header, costs, skip_bias);
      if (total < best.total) best = {mode, total, header.inferred, costs};
    };
    if (tries_inferred)
      consider(kInferred, inferred_header(job), late.inferred, may_win_coded(job, rival, late.inferred.total()));
    if (job.effort.tries_predictors) consider(kCheap, {late.cheap.bits, false}, late.cheap.error, true);
    return best;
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
    start_records(team, job, index);
    const MbPlace mb = place_of(job.layout, index);
    const Original original = Original::of(team, job, mb);
    const int still = colocated_still(job, mb);
    Survivors& survivors = scratch.survivors;
    copy_words(team, survivors, job.work.survivors[index]);
    const Lead lead = job.effort.tries_predictors ? Lead::of(job, index, survivors) : Lead{};
    if constexpr (kAhead) measure_ahead(team, scratch, original, mb, still);

    const Note heard = hear_neighbours(team, scratch, job, mb, still);
    const Motion& inferred = scratch.neighbours.inferred;
    const int skip_bias = job.model.skip_context * (1 - heard.skipped);
    const Prices prices = price(team, scratch, job, skip_bias);
    Latecomers late{};
    if (job.effort.tries_predictors) {
      late = measure_latecomers(team, original, mb, scratch.neighbours, lead);
    } else if (prices.inferred == 0) {
      late.inferred = original.error(team, predict_inter(team, job, mb, inferred));
    }
    const Choice best = choose(job, prices.best(team, survivors), late, prices.inferred == 0, skip_bias);
    const Motion& known = best.mode == kInferred ? inferred : survivors.motion[best.mode % kSurvivors];
    const auto vector = [&](int i) {
      return best.mode != kCheap ? known.mv[i >> 2][i & 3] : i < 4 ? late.cheap.past : late.cheap.future;
    };

    const bool coded = has_residual(best.total);
    const bool refresh = must_refresh(job, mb, known);
    const int types = refresh ? refresh_types(job, mb, survivors.intra_types) : survivors.intra_types;
    const bool intra =
        refresh || (types != 0 && prefers_intra(job, survivors.intra_cost, best.total, heard.intra_chain));
    const int intra_time = 1 + 6 * has_bit(types, 0) + 3 * has_bit(types, 1) + has_bit(types, 2);
    const int chain = lesser(heard.intra_chain + intra_time, job.effort.intra_chain);
    const Note note{!intra && !coded && best.inferred, intra ? chain : 0};
    team.each(8, [&](int i) {
      const Mv mv = intra ? Mv::unused() : vector(i);
      team.send(job.wavefront, Wavefront::kSlots * index + i, i == 0 ? note.word() : mv.bits);
      job.work.motion[index].mv[i >> 2][i & 3] = mv;
      if (i > 0) return;
      job.work.plans[index] = static_cast<uint8_t>(intra ? types : coded ? kPlanCoded : kPlanUncoded);
      job.work.intra_starts[index] = static_cast<uint8_t>(intra ? heard.intra_chain : kNotIntra);
    });
    if (job.last_pass) return;
    if (best.mode >= kSurvivors) replace(team, survivors, prices.worst(team), vector, best.costs);
    copy_words(team, job.work.survivors[index], survivors);
  }
};

using Settle = SettleKernel<false>;
using SettleAhead = SettleKernel<true>;

}  // namespace warpenc::h264
