// Finds the ways to code a macroblock that are worth measuring, by SATD and against estimated neighbours.
#pragma once

#include "cuda/kernels/mpeg4/matching.h"

namespace warpenc::mpeg4 {

struct Propose : MbKernel {
  static constexpr const char* kName = "propose";
  static constexpr int kConvoy = 8;
  struct Scratch {
    Trials trials;
    Options options;
  };

  static constexpr Choice whole(Mode mode, Mv forward, Mv backward = Mv::unused()) {
    return {
        {{{forward, forward, forward, forward}, {backward, backward, backward, backward}}}, {}, mode, false, 0, 0, 0};
  }

  // Where a side is no multiple of 16, FFmpeg stops an 8x8 block at the shown edge, and the standard at the coded one.
  // Xvid cuts a vector short a macroblock outside the picture, before it derives chroma's from the four.
  static WARPENC_FN bool all_decoders_agree(auto& team, const Job& job, const MbPlace& mb, const Motion& motion) {
    const Layout& layout = job.layout;
    const auto passes = [&](int place, int quarters, int side, int plane) {
      return side % 16 != 0 && 4 * place + quarters > 4 * (side >> plane);
    };
    return team.ballot([&](int lane) {
      const int block = lane & 7;
      if (lane >= 8 * job.lists() || block > 4) return false;
      const Mv* vectors = motion.mv[lane >> 3];
      if (block == 4) {
        const Mv mv = chroma_vector(vectors);
        return passes(8 * mb.x, 2 * mv.x(), layout.width, 1) || passes(8 * mb.y, 2 * mv.y(), layout.height, 1);
      }
      const int x = 16 * mb.x + 8 * (block & 1);
      const int y = 16 * mb.y + 8 * (block >> 1);
      const auto strays = [](int place, int quarters, int count) {
        return quarters < -64 * (place + 1) || quarters > 64 * (count - place);
      };
      if (strays(mb.x, vectors[block].x(), layout.mb_width) || strays(mb.y, vectors[block].y(), layout.mb_height))
        return true;
      if (job.lists() == 2 && (x >= layout.width || y >= layout.height)) return false;  // Never shown.
      return passes(x, vectors[block].x(), layout.width, 0) || passes(y, vectors[block].y(), layout.height, 0);
    }) == 0;
  }

  // Against each 8x8 block's mean.
  static WARPENC_FN int intra_satd(auto& team, const Matcher& matcher) {
    auto sums = team.map([&](int lane) { return 8 + sum_of(matcher.source[lane]); });
    team.sum_across(sums, within(4));
    return team.sum([&](int lane) {
      const uint32_t mean = splat(sums[lane] >> 6);
      return lane < 16 ? satd(matcher.source[lane], Block4{{mean, mean, mean, mean}}) << kSatdShift : 0;
    });
  }

  // Returns whether it has filled the option.
  static WARPENC_FN bool split(auto& team, const Trials& trials, const Matcher& matcher, Mv best, Choice& option) {
    const Job& job = matcher.job;
    auto quarters = matcher.best_trial(team, 0, kQuarters, 0, trials, [&](int, int) { return best; });
    matcher.refine(team, 0, kQuarters, job.effort.quarter_step, quarters);
    team.once([&] { option = whole(Mode::kNone, Mv{}); });
    team.each(16, [&](int lane) {
      if (lane % 4 == 0) option.motion.mv[0][lane / 4] = coding_of(job, 0).nearest(quarters[lane].mv);
    });
    const Mv* own = option.motion.mv[0];
    if (own[0] == own[1] && own[0] == own[2] && own[0] == own[3]) return false;
    if (!all_decoders_agree(team, job, matcher.mb, option.motion)) return false;
    team.once([&] {
      option.mode = Mode::kFourVectors;
      option.in_quarters = true;
    });
    return true;
  }

  // No motion, four vectors and intra if they may pay, and then the predictor and the best of the other vectors.
  static WARPENC_FN void predicted(auto& team, Scratch& scratch, const Matcher& matcher) {
    const Job& job = matcher.job;
    const MbPlace& mb = matcher.mb;
    const VectorCoding coding = coding_of(job, 0);
    Trials& trials = scratch.trials;
    Choice* options = scratch.options.of;
    const Mv predictor = coding.nearest(predicted_vector(estimated_around(job, mb.x, mb.y), nullptr, 0));
    team.once([&] { trials.count = 0; });
    matcher.add_trials(
        team, 0, 8,
        [&](int i) {
          if (i < 3) return i == 0 ? predictor : i == 1 ? Mv{} : coding.nearest(job.work.found[0][mb.index].mv);
          return coding.nearest(
              estimated_vector(job, mb.x + (i == 4 || i == 7) - (i == 3), mb.y + (i == 6) - (i == 5 || i == 7), 0));
        },
        trials);
    auto keys = team.map([&](int lane) {
      if (lane >= trials.count) return INT32_MAX;
      const uint16_t* satds = trials.satd[lane];
      const int satd = (satds[0] + satds[1] + satds[2] + satds[3]) << kSatdShift;
      return OptionKey::of(satd + 16 * matcher.lambda * coding.bits(trials.mv[lane], predictor), lane);
    });
    const int best = team.min([&](int lane) { return keys[lane]; });
    const int best_cost = OptionKey::cost(best);
    const auto costs_over = [&](int bits) { return best_cost >= 16 * matcher.lambda * bits; };

    int count = 1;
    team.once([&] { options[0] = whole(Mode::kOneVector, Mv{}); });
    // In a picture one macroblock wide, FFmpeg and the standard predict vectors differently.
    const bool moves = job.layout.mb_width > 1;
    if (moves && costs_over(job.effort.partition_threshold))
      count += split(team, trials, matcher, trials.mv[OptionKey::index(best)], options[1]);
    if (costs_over(job.effort.intra_threshold) &&
        intra_satd(team, matcher) < with_margin(best_cost, job.effort.intra_margin)) {
      team.once([&] { options[count] = whole(Mode::kIntra, Mv{}); });
      ++count;
    }
    const int limit = greater(with_margin(best_cost, job.effort.measure_margin), best_cost);
    keys = team.map([&](int lane) {
      if (keys[lane] == INT32_MAX || trials.mv[lane] == Mv{} || !moves) return INT32_MAX;
      return lane == 0 ? 0 : OptionKey::cost(keys[lane]) <= limit ? keys[lane] : INT32_MAX;
    });
    WARPENC_NO_UNROLL
    for (int taken = -1; count < kOptions; ++count) {
      if (taken != INT32_MAX) taken = team.min([&](int lane) { return keys[lane] > taken ? keys[lane] : INT32_MAX; });
      team.once([&] {
        options[count] =
            taken == INT32_MAX ? whole(Mode::kNone, Mv{}) : whole(Mode::kOneVector, trials.mv[OptionKey::index(taken)]);
      });
    }
  }

  struct Delta {
    Mv mv;
    int cost;
  };

  // Each half of the team tries one delta.
  static WARPENC_FN Delta better_delta(auto& team, const Matcher& matcher, const Lanes<Direct>& direct, Mv first,
                                       Mv second) {
    const VectorCoding coding{1, matcher.job.unit_shift()};
    auto sums = team.map([&](int lane) {
      const Mv delta = coding.nearest(lane < 16 ? first : second);
      const Block4 past = matcher.predict(lane, 0, direct[lane].vector(0, delta));
      const Block4 future = matcher.predict(lane, 1, direct[lane].vector(1, delta));
      const int rate = lane % 16 == 0 ? matcher.lambda * sent_bits(matcher.job, delta, Mv{}) : 0;
      return (satd(matcher.source[lane], mix(past, future, 32)) << kSatdShift) + rate;
    });
    team.sum_across(sums, within(16));
    const int key = team.min([&](int lane) { return HalfKey::of(sums[lane], lane >> 4); });
    return {coding.nearest(HalfKey::index(key) == 0 ? first : second), HalfKey::cost(key)};
  }

  static WARPENC_FN Mv descend(auto& team, const Matcher& matcher, const Lanes<Direct>& direct, Delta best) {
    const int step = finest_step(matcher.job);
    WARPENC_NO_UNROLL
    for (int move = 0, idle = 0; move < 2 * matcher.job.effort.delta_rounds && idle < 2; ++move) {
      const auto moved = [&](int by) {
        return Mv::of(best.mv.x() + (move % 2 == 0 ? by : 0), best.mv.y() + (move % 2 == 0 ? 0 : by));
      };
      const Delta other = better_delta(team, matcher, direct, moved(-step), moved(step));
      idle = other.cost < best.cost ? 0 : idle + 1;
      if (idle == 0) best = other;
    }
    return best.mv;
  }

  static WARPENC_FN void offer_direct(auto& team, const Matcher& matcher, const Lanes<Direct>& direct, Mv delta,
                                      Choice& option) {
    const Job& job = matcher.job;
    team.each([&](int lane) {
      if (lane % 4 == 0) option.motion.mv[lane >> 4][quadrant_of(lane)] = direct[lane].vector(lane >> 4, delta);
    });
    const bool in_quarters = job.quarter_sample || job.colocated[matcher.mb.index].in_quarters;
    const bool usable = !in_quarters || all_decoders_agree(team, job, matcher.mb, option.motion);
    team.once([&] {
      option.mode = usable ? Mode::kDirect : Mode::kNone;
      option.delta = delta;
      option.in_quarters = in_quarters;
    });
  }

  // Moves each vector of a pair in turn, against the other's prediction.
  static WARPENC_FN void refine_pair(auto& team, const Matcher& matcher, Mv (&pair)[2]) {
    const Job& job = matcher.job;
    WARPENC_NO_UNROLL
    for (int turn = 0; turn < job.effort.bi_rounds; ++turn) {
      const int list = turn % 2;
      const Mv own = list == 0 ? pair[0] : pair[1];
      const auto other =
          team.map([&](int lane) { return matcher.predict(lane, 1 - list, list == 0 ? pair[1] : pair[0]); });
      const int start = team.sum([&](int lane) {
        return lane < 16
                   ? satd(matcher.source[lane], mix(matcher.predict(lane, list, own), other[lane], 32)) << kSatdShift
                   : 0;
      });
      const Mv left = matcher.mb.x > 0 ? job.work.estimate[matcher.mb.index - 1].mv[list][0] : Mv{};
      auto best = team.map([&](int /*lane*/) {
        return Match{own, left, start + matcher.lambda * sent_bits(job, own, left), 0};
      });
      matcher.refine(
          team, list, kWhole, finest_step(job), 1,
          [&](int lane) {
            return Partner{other[lane], 32};
          },
          best);
      (list == 0 ? pair[0] : pair[1]) = coding_of(job, list).nearest(team.get(best, 0).mv);
    }
  }

  // Direct without and with a delta, forward, backward and both.
  static WARPENC_FN void bipredicted(auto& team, Scratch& scratch, const Matcher& matcher) {
    const Job& job = matcher.job;
    const int mb = matcher.mb.index;
    Choice* options = scratch.options.of;
    const auto direct = team.map([&](int lane) {
      return Direct::of(job.colocated[mb].motion.mv[0][quadrant_of(lane)], job.past_distance, job.anchor_distance,
                        job.unit_shift());
    });
    const Mv forward = coding_of(job, 0).nearest(job.work.found[0][mb].mv);
    const Mv backward = coding_of(job, 1).nearest(job.work.found[1][mb].mv);
    const Mv scaled = team.get(direct, 0).scaled[0];
    const Delta start =
        better_delta(team, matcher, direct, Mv{}, Mv::of(forward.x() - scaled.x(), forward.y() - scaled.y()));
    const bool hard = start.cost >= 16 * matcher.lambda * job.effort.partition_threshold;
    const Mv delta = hard ? descend(team, matcher, direct, start) : start.mv;
    Mv pair[2] = {forward, backward};
    if (hard) refine_pair(team, matcher, pair);
    team.each(kOptions, [&](int i) {
      options[i] = i == 2   ? whole(Mode::kForward, forward)
                   : i == 3 ? whole(Mode::kBackward, Mv::unused(), backward)
                            : whole(i == 4 ? Mode::kBoth : Mode::kNone, pair[0], pair[1]);
    });
    offer_direct(team, matcher, direct, Mv{}, options[0]);
    if (delta != Mv{}) offer_direct(team, matcher, direct, delta, options[1]);
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    if (!is_searched(job, index)) {
      return team.each(
          kOptions, [&](int i) { job.work.options[index].of[i] = whole(i == 0 ? Mode::kSkipped : Mode::kNone, Mv{}); });
    }
    const Matcher matcher = Matcher::of(team, job, place_of(job.layout, index));
    job.type == PictureType::kB ? bipredicted(team, scratch, matcher) : predicted(team, scratch, matcher);
    copy_words(team, job.work.options[index], scratch.options);
  }
};

}  // namespace warpenc::mpeg4
