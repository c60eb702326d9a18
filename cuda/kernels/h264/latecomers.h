// The modes that only a macroblock's true neighbours can name: the inferred motion, and in B-frames some vectors that
// are cheap to send. The search cannot find those, and where the picture is smooth they often predict as well as what
// it found.
//
// The wavefront waits for this, and a lone team spends most of its time on an instruction's latency. So all the
// predictions are made side by side.
#pragma once

#include "cuda/kernels/h264/inter_prediction.h"
#include "cuda/kernels/h264/original.h"
#include "cuda/kernels/h264/vector_prediction.h"

namespace warpenc::h264 {

// A mode for the whole macroblock.
struct CheapMode {
  Mv past;
  Mv future;
  int bits;
  PredictionError error;
};

struct Latecomers {
  PredictionError inferred;
  CheapMode cheap;
};

// The vector that cheap ones are made from: the best survivor's first, if that points into the nearest reference.
struct Lead {
  int list;
  Mv mv;

  static WARPENC_FN Lead of(const FrameJob& job, int mb, const Survivors& survivors) {
    const Motion& best = survivors.motion[survivors.best];
    const int list = !best.mv[0][0].used();
    return {list, best.mv[list][0].ref() == 0 ? best.mv[list][0] : job.work.found[list][mb].mv};
  }
};

// The cheap modes are each list's predicted vector, which are mostly the halves of direct prediction, and the lead with
// one component as predicted.
WARPENC_FN Latecomers measure_latecomers(auto& team, const Original& original, const MbPlace& mb,
                                         const Neighbours& neighbours, const Lead& lead) {
  const FrameJob& job = original.job;
  const Motion& direct = neighbours.inferred;
  const Mv beside = neighbours.predicted[lead.list];
  const auto list_of = [&](int i) { return i < 2 ? i : lead.list; };
  const auto vector_of = [&](int i) {
    return i < 2 ? neighbours.predicted[i] : i == 2 ? Mv::of(beside.x(), lead.mv.y()) : Mv::of(lead.mv.x(), beside.y());
  };
  const auto fetched = [&](int i, int lane) {
    return i < 2 && direct.mv[i][lane >> 3].used() ? direct.mv[i][lane >> 3] : vector_of(i);
  };
  MbSamples samples[4];
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) {
    samples[i] = samples_from(
        team, job, mb, [&](int /*lane*/) { return list_of(i); }, [&](int lane) { return fetched(i, lane); });
  }
  const auto inferred = team.map([&](int lane) {
    const Mv past = direct.mv[0][0];
    const Mv future = direct.mv[1][0];
    return mix(samples[0][lane], samples[1][lane],
               !past.used()     ? 64
               : !future.used() ? 0
                                : bi_weight(job, past, future));
  });

  // Lanes 0 to 3 price the cheap modes, and the others the inferred motion.
  const Original::Two of_inferred = original.squared_errors(team, inferred);
  auto squared = team.map([&](int /*lane*/) { return of_inferred; });
  uint32_t priced = bits_below(4);
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) {
    const Original::Two own = original.squared_errors(team, samples[i]);
    squared = team.map([&](int lane) { return lane == i ? own : squared[lane]; });
    if (i < 2 && team.ballot([&](int lane) { return fetched(i, lane) != vector_of(i); }) != 0) priced &= ~(1U << i);
  }
  const auto errors = team.map([&](int lane) { return original.error_of(squared[lane], 0); });
  const auto bits = team.map([&](int lane) {
    const int difference = lane == 2 ? lead.mv.y() - beside.y() : lane == 3 ? lead.mv.x() - beside.x() : 0;
    return type_bits(job, kWhole) + ref_bits(job, 0, 0) + difference_bits(0) + difference_bits(difference);
  });
  using Key = CostKey<2>;
  const int best = Key::index(team.min([&](int lane) {
    return has_bit(priced, lane) ? Key::of(errors[lane].total() + job.model.lambda * bits[lane], lane) : INT32_MAX;
  }));
  MbSamples shown = samples[0];
  WARPENC_UNROLL
  for (int i = 1; i < 4; ++i) {
    if (best == i) shown = samples[i];
  }

  const Original::Two textures = original.texture_costs(team, inferred, shown);
  const bool past = list_of(best) == 0;
  Latecomers result{team.get(errors, 4),
                    {past ? vector_of(best) : Mv::unused(), past ? Mv::unused() : vector_of(best), team.get(bits, best),
                     team.get(errors, best)}};
  result.inferred.texture = textures.first;
  result.cheap.error.texture = textures.second;
  return result;
}

}  // namespace warpenc::h264
