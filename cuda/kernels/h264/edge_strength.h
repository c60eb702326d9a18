// What deblocking needs to know of each macroblock: its QP as a decoder sees it, and its boundary strengths.
#pragma once

#include "cuda/kernels/core/together.h"
#include "cuda/kernels/h264/frame_job.h"

namespace warpenc::h264 {

// A macroblock that sends no QP has that of the last one that did, in its slice. A team takes a row.
struct InheritQp {
  static constexpr const char* kName = "edges";
  using Job = FrameJob;
  using Scratch = NoScratch;

  static constexpr int teams(const Job& job) { return job.deblock ? job.layout.mb_height : 0; }

  static WARPENC_FN int first_qp(const Job& job) {
    return slice_qp(load<PictureRecord>(job.records).qp_sum, job.layout.mb_count());
  }

  static WARPENC_FN int qp_before(auto& team, const Job& job, int row) {
    const int height = job.layout.mb_height;
    const int start = job.slice_starts != nullptr
                          ? job.slice_starts[row * job.layout.mb_width]
                          : first_row_of_slice(row * job.slices / height, job.slices, height) * job.layout.mb_width;
    const int last = last_before(team, start, row * job.layout.mb_width,
                                 [&](int mb) { return load<MbState>(job.work.states + mb).sends_qp(); });
    return last >= 0 ? job.work.sent_qps[last] : first_qp(job);
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int row) {
    const int end = (row + 1) * job.layout.mb_width;
    int qp = qp_before(team, job, row);
    for (int first = row * job.layout.mb_width; first < end; first += kLanes) {
      const uint32_t senders =
          team.ballot([&](int lane) { return first + lane < end && job.work.states[first + lane].sends_qp(); });
      const auto qp_at = [&](int lane) {
        const uint32_t so_far = senders << (31 - lane);
        const int sender = so_far == 0 ? first - 1 : first + lane - 31 + highest_bit(so_far);
        if (job.slice_starts != nullptr && sender < job.slice_starts[lesser(first + lane, end - 1)])
          return first_qp(job);
        return so_far == 0 ? qp : job.work.sent_qps[sender];
      };
      team.each(lesser(end - first, kLanes), [&](int lane) {
        // In a deep stream the standard gives I_PCM a QP' of 12, but FFmpeg, which most players of those use, gives it
        // 0. The results differ only beside a macroblock whose QP is above about 30.
        const bool pcm = job.work.states[first + lane].type == MbType::kPcm;
        job.work.filter_qps[first + lane] = static_cast<uint8_t>(pcm ? 0 : qp_at(lane));
      });
      qp = qp_at(31);
    }
  }
};

// Clause 8.7.2.1. A lane takes four samples of an edge.
struct EdgeStrength : MbKernel {
  static constexpr const char* kName = "edge strength";
  using Scratch = NoScratch;

  static WARPENC_FN bool has_levels(const MbState& state, int block) {
    return (state.coded_groups & (state.transform_8x8 ? 15U << (block & 12) : 1U << block)) != 0;
  }

  // No picture is in both lists or twice in one, so comparing indices compares pictures.
  static WARPENC_FN bool moves_apart(Mv a, Mv b) {
    return a.ref() != b.ref() || magnitude(a.x() - b.x()) >= 4 || magnitude(a.y() - b.y()) >= 4;
  }

  static WARPENC_FN int strength(const Job& job, const MbPlace& mb, int horizontal, int along, int edge) {
    const int other = edge > 0 ? mb.index : mb_at(job.layout, mb.x - !horizontal, mb.y - horizontal);
    const MbState q = job.work.states[mb.index];
    if (other < 0 || (q.transform_8x8 && edge % 2 == 1)) return 0;
    const MbState p = job.work.states[other];
    if (p.intra() || q.intra()) return edge == 0 ? 4 : 3;
    const int q_block = horizontal ? block_at(along, edge) : block_at(edge, along);
    const int p_block = horizontal ? block_at(along, (edge + 3) & 3) : block_at((edge + 3) & 3, along);
    if (has_levels(p, p_block) || has_levels(q, q_block)) return 2;
    const Motion& p_motion = job.work.motion[other];
    const Motion& q_motion = job.work.motion[mb.index];
    return moves_apart(p_motion.mv[0][p_block / 4], q_motion.mv[0][q_block / 4]) ||
           moves_apart(p_motion.mv[1][p_block / 4], q_motion.mv[1][q_block / 4]);
  }

  // colZeroFlag, for pictures that have this one first in list 1 (clause 8.4.1.2.2).
  static WARPENC_FN bool is_still(const Motion& motion, int quadrant) {
    const Mv mv = motion.mv[!motion.mv[0][quadrant].used()][quadrant];
    return mv.ref() == 0 && magnitude(mv.x()) <= 1 && magnitude(mv.y()) <= 1;
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int index) {
    const MbPlace mb = place_of(job.layout, index);
    const uint32_t still = team.ballot([&](int lane) { return lane < 4 && is_still(job.work.motion[index], lane); });
    team.each([&](int lane) {
      if (lane == 0) job.still[index] = static_cast<uint8_t>(still);
      if (!job.deblock) return;
      job.work.edges[index].strength[lane >> 4][(lane >> 2) & 3][lane & 3] =
          static_cast<uint8_t>(strength(job, mb, lane >> 4, (lane >> 2) & 3, lane & 3));
    });
  }
};

using PrepareEdges = Together<InheritQp, EdgeStrength>;

}  // namespace warpenc::h264
