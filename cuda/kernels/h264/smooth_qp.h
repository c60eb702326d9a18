// Chooses the QPs that the stream sends, once it is known which macroblocks send one.
//
// A change of QP takes several bits, which is much beside a small residual. And a quantiser that is a little off loses
// little, if its levels are still chosen at the price of a bit that the wanted QP sets. So this finds the cheapest path
// through the QPs along a run of macroblocks, in the order of the stream. A lane takes a QP.
#pragma once

#include "cuda/kernels/h264/frame_job.h"

namespace warpenc::h264 {

struct SmoothQp {
  static constexpr const char* kName = "smooth QP";
  using Job = FrameJob;

  static constexpr int kRun = 128;
  static constexpr int kReach = 6;  // The most that a QP strays from the wanted one.
  // Costs are in 256ths of a bit.
  static constexpr int kChangeCost = 640;
  static constexpr int kCostOfEachStep = 320;
  static constexpr int kStrayingCost = 10;  // For each squared QP, and each 16 bits of the macroblock's whole cost.
  static constexpr int kOutOfReach = 1 << 24;

  struct Sender {
    uint8_t place;  // In the run.
    uint8_t wanted;
    int8_t region;  // The caller's offset.
    int16_t weight;
    int16_t cheapest;  // The lane that a change comes from.
    uint32_t stays;    // The lanes whose path has no change here.
  };
  struct Span {
    int lowest;
    int highest;
  };
  struct Scratch {
    Sender senders[kRun];
  };

  static constexpr int teams(const Job& job) { return divide_up(job.layout.mb_count(), kRun); }

  static WARPENC_FN Sender sender_at(const Job& job, int mb) {
    const Survivors& survivors = job.work.survivors[mb];
    const int cost = job.type == SliceType::kI ? survivors.intra_cost : survivors.best_cost;
    const int bits = clamp(cost / job.model.cost_of_bits(1), 8, 1000);
    return {static_cast<uint8_t>(mb % kRun),
            job.qps[mb],
            job.callers_offsets != nullptr ? job.callers_offsets[mb] : int8_t{0},
            static_cast<int16_t>(kStrayingCost * bits / 16),
            0,
            0};
  }

  // Gives every macroblock its wanted QP, and returns how many send one.
  static WARPENC_FN int list_senders(auto& team, Scratch& scratch, const Job& job, int first) {
    const int end = lesser(first + kRun, job.layout.mb_count());
    int count = 0;
    WARPENC_NO_UNROLL
    for (int start = first; start < end; start += kLanes) {
      const uint32_t sends = team.ballot(
          [&](int lane) { return start + lane < end && !job.blank && job.work.plans[start + lane] != kPlanUncoded; });
      team.each(lesser(end - start, kLanes), [&](int lane) {
        job.work.sent_qps[start + lane] = job.qps[start + lane];
        if (has_bit(sends, lane))
          scratch.senders[count + count_bits(sends & bits_below(lane))] = sender_at(job, start + lane);
      });
      count += count_bits(sends);
    }
    return count;
  }

  // Of the wanted QPs. The loop negates none, since ptxas 13.0 loses a minus sign in min(min(a, -b), -c).
  static WARPENC_FN Span span_of(auto& team, const Scratch& scratch, int count) {
    const auto spans = team.map([&](int lane) {
      Span span{UINT8_MAX, 0};
      WARPENC_NO_UNROLL
      for (int i = lane; i < count; i += kLanes)
        span = {lesser(span.lowest, scratch.senders[i].wanted), greater(span.highest, scratch.senders[i].wanted)};
      return span;
    });
    return {team.min([&](int lane) { return spans[lane].lowest; }),
            -team.min([&](int lane) { return -spans[lane].highest; })};
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const int count = list_senders(team, scratch, job, kRun * index);
    const Span span = span_of(team, scratch, count);
    const int lowest = span.lowest;
    const int range = span.highest - lowest;
    if (range <= 0 || range >= kLanes) return;

    using Key = CostKey<5>;
    Lanes<int> costs{};
    const auto cheapest_key = [&] { return team.min([&](int lane) { return Key::of(costs[lane], lane); }); };
    WARPENC_NO_UNROLL
    for (int i = 0; i < count; ++i) {
      const Sender sender = scratch.senders[i];
      const int key = cheapest_key();
      // A caller's region gets a QP of its own, whatever that costs.
      const bool is_free = i == 0 || sender.region != scratch.senders[i - 1].region;
      const auto staying = [&](int lane) { return costs[lane] - Key::cost(key); };
      const auto changing = [&](int lane) {
        return is_free ? 0 : kChangeCost + kCostOfEachStep * magnitude(lane - Key::index(key));
      };
      const uint32_t stays = team.ballot([&](int lane) { return staying(lane) <= changing(lane); });
      costs = team.map([&](int lane) {
        const int off = magnitude(lowest + lane - sender.wanted);
        if (off > kReach || lane > range) return kOutOfReach;
        return lesser(staying(lane), changing(lane)) + sender.weight * off * off;
      });
      team.once([&] {
        scratch.senders[i].cheapest = static_cast<int16_t>(Key::index(key));
        scratch.senders[i].stays = stays;
      });
    }

    const int last = Key::index(cheapest_key());
    team.once([&] {
      for (int i = count - 1, lane = last; i >= 0; --i) {
        const Sender& sender = scratch.senders[i];
        job.work.sent_qps[kRun * index + sender.place] = static_cast<uint8_t>(lowest + lane);
        if (!has_bit(sender.stays, lane)) lane = sender.cheapest;
      }
    });
  }
};

// On the scale of a macroblock's sent QP, what is `lambda` on that of its wanted one. Three QPs double it.
WARPENC_FN int lambda_as_sent(const FrameJob& job, int mb, int lambda) {
  constexpr int kDoublings = SmoothQp::kReach / 3;
  const int scale = exp2_q8((job.qps[mb] - job.work.sent_qps[mb] + SmoothQp::kReach) * 256 / 3);
  return (lambda * scale + (128 << kDoublings)) >> (8 + kDoublings);
}

}  // namespace warpenc::h264
