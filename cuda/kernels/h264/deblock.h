// Deblocking in two parallel passes that give exactly the standard's result (clause 8.7).
//
// The standard filters macroblock after macroblock, vertical edges first. Two facts break that chain:
//   - Along a line, a macroblock's last four samples come out of its last two edges alone. Call those edges its tail.
//   - Only a macroblock's last four columns, its strip, are touched by a vertical edge after its horizontal ones.
// So the first pass finishes the strips, working out again the little that it needs of the neighbours, and filters
// the vertical edges of the other columns. The second pass filters those columns' horizontal edges, and brings
// all back into the picture.
//
// A team's output is its macroblock moved four samples up and to the left, so the grid has one more row and column.
#pragma once

#include "cuda/kernels/h264/edge_filter.h"

namespace warpenc::h264 {

struct DeblockScratch {
  static constexpr int kReach = 12;  // Above and to the left of the macroblock.
  static constexpr int kPitch = kReach + 16;
  MbEdges edges[2][2];   // By row and column; the team's own macroblock is the last.
  uint8_t qps[2][2][2];  // Luma, then chroma.
  alignas(Row4) Sample tiles[3][kPitch * kPitch];
};

// The luma plane, or both chroma planes with 16 lanes for each.
template <bool kLuma>
struct DeblockTile {
  static constexpr int kSize = kLuma ? 16 : 8;
  static constexpr int kPlanes = kLuma ? 1 : 2;
  static constexpr int kReach = kLuma ? 12 : 8;
  static constexpr int kTail = kSize / 8;  // Its first edge.
  static constexpr int kEdges = kSize / 4;

  const FrameJob& job;
  DeblockScratch& scratch;
  MbPlace mb;

  [[nodiscard]] WARPENC_FN Sample* at(int plane, int x, int y) const {
    return scratch.tiles[plane] + (y + DeblockScratch::kReach) * DeblockScratch::kPitch + x + DeblockScratch::kReach;
  }

  // Calls visit(place in the tile, offset in a picture) for each word of a rectangle.
  template <int kLeft, int kRight, int kTop, int kBottom>
  WARPENC_FN void for_words(auto& team, const auto& visit) const {
    constexpr int kAcross = (kRight - kLeft) / 4;
    constexpr int kWords = kAcross * (kBottom - kTop);
    team.each(kPlanes * kWords, [&](int i) {
      const int plane = kLuma ? 0 : 1 + i / kWords;
      const int x = kLeft + 4 * (i % kAcross);
      const int y = kTop + i % kWords / kAcross;
      visit(at(plane, x, y), job.layout.offset(plane, kSize * mb.x + x, kSize * mb.y + y));
    });
  }

  template <int kLeft, int kRight, int kTop, int kBottom>
  WARPENC_FN void read(auto& team, const Sample* picture) const {
    for_words<kLeft, kRight, kTop, kBottom>(
        team, [&](Sample* tile, int offset) { store(tile, load<Row4>(picture + offset)); });
  }

  template <int kLeft, int kRight, int kTop, int kBottom>
  WARPENC_FN void write(auto& team, Sample* picture) const {
    for_words<kLeft, kRight, kTop, kBottom>(
        team, [&](Sample* tile, int offset) { store(picture + offset, load<Row4>(tile)); });
  }

  // Filters lines `first` to `last` - 1 across edges `first_edge` to `last_edge` - 1. Edges count in fours of
  // samples from the team's own macroblock, so the negative ones are the neighbour's.
  WARPENC_FN void filter(auto& team, bool horizontal, int first, int last, int first_edge, int last_edge) const {
    team.each([&](int lane) {
      const int plane = kLuma ? 0 : 1 + (lane >> 4);
      const int line = first + (kLuma ? lane : lane & 15);
      if (line >= last) return;
      const auto strengths_in = [&](int side) {
        const MbEdges& edges = horizontal ? scratch.edges[side][line >= 0] : scratch.edges[line >= 0][side];
        return load<uint32_t>(edges.strength[horizontal][(line & (kSize - 1)) / kEdges]);
      };
      const auto qp_in = [&](int side) {
        return horizontal ? scratch.qps[!kLuma][side][line >= 0] : scratch.qps[!kLuma][line >= 0][side];
      };
      const uint32_t before = first_edge < 0 ? strengths_in(0) : 0;
      const uint32_t own = last_edge > 0 ? strengths_in(1) : 0;
      if ((before >> 16 | own) == 0) return;
      WARPENC_NO_UNROLL
      for (int edge = first_edge; edge < last_edge; ++edge) {
        const int strength = byte_of(edge < 0 ? before : own, (edge & (kEdges - 1)) * (4 / kEdges));
        if (strength == 0) continue;
        filter_edge<kLuma>(job, horizontal ? at(plane, line, 4 * edge) : at(plane, 4 * edge, line),
                           horizontal ? DeblockScratch::kPitch : 1, strength,
                           (qp_in(edge > 0) + qp_in(edge >= 0) + 1) >> 1);
      }
    });
  }

  WARPENC_FN void first_pass(auto& team) const {
    constexpr int kTailEdge = kTail - kEdges;
    read<-kReach, kSize, -kReach, kSize>(team, job.picture);
    filter(team, false, 2 - kReach, kSize, kTailEdge, 0);  // The vertical tails of the two to the left.
    filter(team, true, -4, 0, kTailEdge, 0);               // The horizontal tail of the upper strip.
    filter(team, false, -4, 0, 0, 1);                      // The upper neighbour's left edge.
    filter(team, true, -4, 0, 0, kEdges);                  // The left neighbour's strip.
    filter(team, false, 0, kSize, 0, kEdges);
    write<-4, 0, -4, kSize - 4>(team, job.work.half_filtered);
    write<0, kSize - 4, 0, kSize>(team, job.work.half_filtered);
  }

  WARPENC_FN void second_pass(auto& team) const {
    read<0, kSize, -kReach, kSize>(team, job.work.half_filtered);
    filter(team, true, 0, kSize - 4, kTail - kEdges, kEdges);
    write<0, kSize, -4, kSize - 4>(team, job.picture);
  }
};

template <bool kFirstPass>
struct DeblockKernel : ForEachDepth {
  static constexpr const char* kName = "deblock";
  using Job = FrameJob;
  using Scratch = DeblockScratch;

  static constexpr int columns(const Job& job) { return job.layout.mb_width + kFirstPass; }
  static constexpr int teams(const Job& job) { return columns(job) * (job.layout.mb_height + 1); }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const MbPlace mb{index, index % columns(job), index / columns(job)};
    team.each(4, [&](int i) {
      const int at = mb_at(job.layout, mb.x - 1 + (i & 1), mb.y - 1 + (i >> 1));
      const int qp = at < 0 ? 0 : job.work.filter_qps[at];
      scratch.edges[i >> 1][i & 1] = at < 0 ? MbEdges{} : job.work.edges[at];
      scratch.qps[0][i >> 1][i & 1] = static_cast<uint8_t>(qp);
      scratch.qps[1][i >> 1][i & 1] = static_cast<uint8_t>(chroma_qp(qp, job.chroma_qp_offset));
    });
    const DeblockTile<true> luma{job, scratch, mb};
    const DeblockTile<false> chroma{job, scratch, mb};
    if (kFirstPass) {
      luma.first_pass(team);
      chroma.first_pass(team);
    } else {
      luma.second_pass(team);
      chroma.second_pass(team);
    }
  }
};

using DeblockStrips = DeblockKernel<true>;
using DeblockColumns = DeblockKernel<false>;

}  // namespace warpenc::h264
