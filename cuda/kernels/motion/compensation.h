// A macroblock's prediction from one reference, a lane's share at a time: luma from the half-sample planes, and chroma
// bilinearly in eighths. H.264 predicts exactly so (clause 8.4.2.2), and the temporal filter does the same.
#pragma once

#include "cuda/kernels/core/bilinear.h"
#include "cuda/kernels/motion/half_planes.h"

namespace warpenc {

// Two rows of a luma block and one of a chroma block: a 32nd of a macroblock.
struct LaneSamples {
  Row4 luma[2];
  Row4 chroma;

  static WARPENC_FN LaneSamples read(int lane, const MbPixels& in) {
    const Row4* rows = in.block[lane >> 1].row + 2 * (lane & 1);
    return {{rows[0], rows[1]}, in.block[kLumaBlocks + (lane & 4) + (lane >> 3)].row[lane & 3]};
  }
  static WARPENC_FN LaneSamples load_from(const Layout& layout, const Sample* picture, const MbPlace& mb, int lane) {
    const Sample* rows = picture + block_offset(layout, mb, lane >> 1) + 2 * (lane & 1) * layout.pitch;
    const int x = 8 * mb.x + block_x(lane >> 3);
    const int y = 8 * mb.y + block_y(lane >> 3) + (lane & 3);
    return {{load<Row4>(rows), load<Row4>(rows + layout.pitch)},
            load<Row4>(picture + layout.offset(1 + ((lane >> 2) & 1), x, y))};
  }
  WARPENC_FN void write(int lane, MbPixels& out) const {
    out.block[lane >> 1].row[2 * (lane & 1)] = luma[0];
    out.block[lane >> 1].row[2 * (lane & 1) + 1] = luma[1];
    out.block[kLumaBlocks + (lane & 4) + (lane >> 3)].row[lane & 3] = chroma;
  }
};

// Eight lanes have a quadrant.
using MbSamples = Lanes<LaneSamples>;

WARPENC_FN MbSamples lanes_of(auto& team, const MbPixels& pixels) {
  return team.map([&](int lane) { return LaneSamples::read(lane, pixels); });
}

WARPENC_FN void write_lanes(auto& team, const MbSamples& samples, MbPixels& out) {
  team.each([&](int lane) { samples[lane].write(lane, out); });
}

WARPENC_FN LaneSamples mix(const LaneSamples& a, const LaneSamples& b, int weight) {
  const Block4 mixed = mix(Block4{{a.luma[0], a.luma[1], a.chroma}}, Block4{{b.luma[0], b.luma[1], b.chroma}}, weight);
  return {{mixed.row[0], mixed.row[1]}, mixed.row[2]};
}

// Whole luma blocks: of `even` in the even lanes, and of `odd` in the odd ones.
WARPENC_FN Lanes<Block4> luma_blocks(auto& team, const MbSamples& even, const MbSamples& odd) {
  struct Rows {
    Row4 upper;
    Row4 lower;
  };
  const auto rows = [&](int lane, bool of_odd) {
    return Rows{of_odd ? odd[lane].luma[0] : even[lane].luma[0], of_odd ? odd[lane].luma[1] : even[lane].luma[1]};
  };
  const auto got = team.swap(team.map([&](int lane) { return rows(lane, lane % 2 == 0); }), within(2));
  return team.map([&](int lane) {
    const bool is_odd = lane % 2 == 1;
    const Rows top = is_odd ? got[lane] : rows(lane, false);
    const Rows bottom = is_odd ? rows(lane, true) : got[lane];
    return Block4{{top.upper, top.lower, bottom.upper, bottom.lower}};
  });
}

// planes(lane) and vector(lane) give each lane's reference and vector. Finding the samples is a phase of its own, which
// a CPU does for many lanes at once.
WARPENC_FN MbSamples compensate(auto& team, const Layout& layout, const MbPlace& mb, const auto& planes,
                                const auto& vector) {
  constexpr int kPitch = Strips::kPitch;
  constexpr int kPad = 4 * Strips::kPad;  // In eighths of chroma's samples.
  struct ChromaTap {
    int offset;
    int eighths;  // Across, and 8 times down.
  };
  const auto vectors = team.map(vector);
  const auto luma = team.map([&](int lane) {
    return luma_taps(layout, vectors[lane], 16 * mb.x + block_x(lane >> 1),
                     16 * mb.y + block_y(lane >> 1) + 2 * (lane & 1));
  });
  const auto chroma = team.map([&](int lane) {
    const int x = clamp(8 * (8 * mb.x + block_x(lane >> 3)) + kPad + vectors[lane].x(), 0, 64 * layout.mb_width + kPad);
    const int y = clamp(8 * (8 * mb.y + block_y(lane >> 3) + (lane & 3)) + kPad + vectors[lane].y(), 0,
                        64 * layout.mb_height + kPad);
    return ChromaTap{Strips::of(layout).chroma_offset(1 + ((lane >> 2) & 1), x >> 3, y >> 3), (x & 7) | (y & 7) << 3};
  });
  return team.map([&](int lane) {
    const Sample* from = planes(lane);
    const auto row = [&](int y) {
      return average(load_unaligned(from + luma[lane].first, y * kPitch),
                     load_unaligned(from + luma[lane].second, y * kPitch));
    };
    return LaneSamples{
        {row(0), row(1)},
        bilinear_row(from + chroma[lane].offset, kPitch, chroma[lane].eighths & 7, chroma[lane].eighths >> 3)};
  });
}

}  // namespace warpenc
