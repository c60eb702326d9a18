// Codes the intra macroblocks from their true neighbours. Each waits only for neighbours that are intra too.
#pragma once

#include "cuda/kernels/h264/commit.h"
#include "cuda/kernels/h264/intra_coder.h"
#include "cuda/kernels/h264/smooth_qp.h"

namespace warpenc::h264 {

// Lists an inter picture's intra macroblocks by the time at which they can start. In diagonal order, the few teams of
// a wavefront would all be stuck in one chain while others could run. A team takes one start time.
struct OrderIntra {
  static constexpr const char* kName = "order intra";
  using Job = FrameJob;
  using Scratch = NoScratch;

  static constexpr int teams(const Job& job) { return job.lists_intra ? job.effort.intra_chain + 1 : 0; }

  // Calls visit(macroblock, start time) for a 32nd of the intra macroblocks.
  static WARPENC_FN void scan(const Job& job, int lane, const auto& visit) {
    for (int first = 16 * lane; first < job.layout.mb_count(); first += 16 * kLanes) {
      const auto starts = load<Bytes16>(job.work.intra_starts + first);
      WARPENC_UNROLL
      for (int word = 0; word < 4; ++word) {
        for (int i = 0; i < 4 && starts.word[word] != kNotIntra * kOnes; ++i) {
          if (first + 4 * word + i < job.layout.mb_count()) visit(first + 4 * word + i, byte_of(starts.word[word], i));
        }
      }
    }
  }

  // Chains count no further than the last start time, so its macroblocks may wait for each other.
  static WARPENC_FN void list_diagonally(auto& team, const Job& job, int start, int first_place) {
    const int share = divide_up(job.layout.mb_count(), kLanes);
    const auto visit_share = [&](int lane, const auto& visit) {
      for (int i = lane * share; i < lesser((lane + 1) * share, job.layout.mb_count()); ++i) {
        if (const uint32_t mb = job.wavefront.order[1 + i]; job.work.intra_starts[mb] == start) visit(mb);
      }
    };
    Lanes<int> places{};
    team.each([&](int lane) { visit_share(lane, [&](uint32_t /*mb*/) { ++places[lane]; }); });
    team.prefix_sum(places, kLanes);
    team.each([&](int lane) {
      visit_share(lane, [&](uint32_t mb) { job.work.intra_order[first_place + places[lane]++] = mb; });
    });
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int start) {
    Lanes<int> places{};
    const int earlier = team.sum([&](int lane) {
      int count = 0;
      scan(job, lane, [&](int /*mb*/, int time) {
        count += time < start;
        places[lane] += time == start;
      });
      return count;
    });
    const int own = team.sum([&](int lane) { return places[lane]; });
    if (start + 1 == teams(job)) team.once([&] { job.work.intra_order[0] = earlier + own; });
    if (own == 0) return;
    if (start + 1 == teams(job)) return list_diagonally(team, job, start, 1 + earlier);
    team.prefix_sum(places, kLanes);
    team.each([&](int lane) {
      scan(job, lane, [&](int mb, int time) {
        if (time == start) job.work.intra_order[1 + earlier + places[lane]++] = mb;
      });
    });
  }
};

struct CodeIntra : MbKernel, ForEachDepth {
  static constexpr const char* kName = "code intra";
  static constexpr bool kWavefront = true;
  static constexpr int kOccupancy = 24;
  static constexpr int kConvoy = 8;
  static constexpr int kEarlyQp = 12 + kQpOffset;  // From here up, I_PCM is rare.
  using Scratch = IntraScratch;

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const int types = job.work.plans[index];
    if ((types & kPlanAnyIntra) == 0) return;
    const MbPlace mb = place_of(job.layout, index);
    load_mb(team, job.layout, job.source, mb, scratch.source);
    const IntraCoder coder = IntraCoder::of(job, scratch, mb, job.work.sent_qps[index],
                                            lambda_as_sent(job, index, job.model.intra_level_lambda));
    // I_PCM may still take its place, and must then show the luma that has been sent. That must be legal, and no loss.
    const bool sends_early =
        (types == kPlanIntra4x4 || types == kPlanIntra8x8) && job.lowest_pcm == 0 && coder.coder.qp >= kEarlyQp;
    MailedBorder border = MailedBorder::of(team, job, mb, sends_early, scratch.canvas);
    if ((types & kPlanIntra16x16) != 0) border.await(team, job.blank ? kWholeBorder : kWholeLumaBorder);
    const int mode = (types & kPlanIntra16x16) != 0 ? coder.choose_16x16(team).mode : 0;
    const IntraResult result = job.blank ? coder.code_blank(team) : coder.code(team, border, types, mode);
    IntraCoding& coding = scratch.codings[result.coding];
    const Commit commit = Commit::reconstruct(team, coder.coder, result.state, result.cost, result.out_of_range,
                                              coding.levels.value, coding.pixels, sends_early ? kLumaBlocks : 0);
    if (commit.state.type > MbType::kIntra8x8)
      team.each(kLumaBlocks, [&](int block) { coding.modes.mode[block] = kDc; });
    border.send(team, kWholeBorder, coding);
    copy_words(team, job.work.intra_modes[index], coding.modes);
    commit.write(team, job, mb, coding.pixels);
  }
};

}  // namespace warpenc::h264
