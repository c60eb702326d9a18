// Chooses a lossless macroblock's intra modes. A decoder shows exactly the source, so that serves for the neighbours,
// and no macroblock waits for another.
#pragma once

#include "cuda/kernels/h264/bypass.h"
#include "cuda/kernels/h264/intra_border.h"

namespace warpenc::h264 {

struct BypassScratch {
  struct Trial {
    MbPixels prediction;
    IntraModes modes;
  };

  MbPixels source;
  Trial trials[2];  // The best so far, and the one being tried.
  Block4 predictions[4 * kDirections];
  int bits[4 * kDirections];
  Canvas canvas;
  Taps taps;
};

struct BypassChoice {
  MbState state;
  int bits;  // In sixteenths.
  int trial;
};

struct BypassIntra {
  using Key = CostKey<4>;

  const FrameJob& job;
  BypassScratch& scratch;
  Available available;

  // The scratch must have the source.
  static WARPENC_FN BypassIntra of(auto& team, const FrameJob& job, BypassScratch& scratch, const MbPlace& mb) {
    load_border(
        team, job, mb, job.source, [](int /*neighbour*/) { return false; }, scratch.canvas);
    team.each(4 * kMbBlocks, [&](int i) {
      const int plane = block_plane(i / 4);
      const int block = plane == 0 ? i / 4 : i / 4 & 3;
      store(scratch.canvas.samples + Canvas::offset(plane, block_x(block), block_y(block) + i % 4),
            scratch.source.block[i / 4].row[i % 4]);
    });
    return {job, scratch, available_to(job, mb)};
  }

  // Under the vertical and the horizontal mode, a decoder sums the residual along the direction. So each sample is in
  // effect predicted by the one before it, and only the first by the mode. `part` is this block's place in the
  // predicted one, and `at` its samples on the canvas.
  static WARPENC_FN Block4 stepwise(Block4 prediction, int mode, int part, const Sample* at) {
    WARPENC_UNROLL
    for (int y = 0; y < 4; ++y) {
      const Sample* row = at + y * Canvas::kPitch;
      if (mode == kVertical && block_y(part) + y > 0) prediction.row[y] = load<Row4>(row - Canvas::kPitch);
      if (mode == kHorizontal) {
        const int first = block_x(part) > 0 ? row[-1] : sample_of(prediction.row[y], 0);
        prediction.row[y] = load<Row4>(row) << kSampleBits | static_cast<Row4>(first);
      }
    }
    return prediction;
  }

  // Of the macroblock's block `block`.
  [[nodiscard]] WARPENC_FN Block4 predict_whole_plane(int mode, int block) const {
    const int plane = block_plane(block);
    const int part = plane == 0 ? block : block & 3;
    const Sample* origin = scratch.canvas.at(plane, 0, 0);
    const int x = block_x(part);
    const int y = block_y(part);
    return stepwise(
        plane == 0 ? predict_whole<16>(origin, available, mode, x, y) : predict_whole<8>(origin, available, mode, x, y),
        mode, part, scratch.canvas.at(plane, x, y));
  }

  // For the `count` blocks from `first`, which are luma or both chroma planes. Returns the key of the best mode.
  WARPENC_FN int choose_whole(auto& team, int first, int count, const auto& mode_bits, MbPixels& out) const {
    int best = INT32_MAX;
    WARPENC_NO_UNROLL
    for (int mode = 0; mode <= kPlane; ++mode) {
      if (!is_available(mode, available)) continue;
      const auto predictions =
          team.map([&](int lane) { return lane < count ? predict_whole_plane(mode, first + lane) : Block4{}; });
      const int bits = team.sum([&](int lane) {
        return lane < count ? bypass_bits(job.model, scratch.source.block[first + lane], predictions[lane]) : 0;
      });
      const int key = Key::of(bits + mode_bits(mode), mode);
      if (key < best) team.each(count, [&](int lane) { out.block[first + lane] = predictions[lane]; });
      best = lesser(best, key);
    }
    return best;
  }

  // Returns its bits.
  WARPENC_FN int choose_block(auto& team, int size, int block, BypassScratch::Trial& out) const {
    const int parts = size * size / 16;
    const int x = block_x(block);
    const int y = block_y(block);
    const Available edges = available_to(available, block, size);
    const int predicted = scratch.canvas.predicted_mode_at(x, y);
    const Sample* origin = scratch.canvas.at(0, x, y);
    size == 4 ? make_taps<4>(team, origin, edges, scratch.taps) : make_taps<8>(team, origin, edges, scratch.taps);
    team.each(parts * kDirections, [&](int i) {
      const int part = i & (parts - 1);
      const Block4 plain = size == 4 ? predict_direction<4>(scratch.taps, i) : predict_direction<8>(scratch.taps, i);
      const Block4 prediction =
          stepwise(plain, size == 4 ? i : i / 4, part, scratch.canvas.at(0, x + block_x(part), y + block_y(part)));
      scratch.predictions[i] = prediction;
      scratch.bits[i] = bypass_bits(job.model, scratch.source.block[block + part], prediction);
    });
    const int best = team.min([&](int mode) {
      if (!has_bit(available_directions(edges), mode)) return INT32_MAX;
      int bits = job.model.mode_bits(mode, predicted);
      for (int part = 0; part < parts; ++part) bits += scratch.bits[parts * mode + part];
      return Key::of(bits, mode);
    });
    team.each(parts, [&](int part) {
      const auto mode = static_cast<int8_t>(Key::index(best));
      out.prediction.block[block + part] = scratch.predictions[parts * mode + part];
      out.modes.mode[block + part] = mode;
      scratch.canvas.mode_at(x + block_x(part), y + block_y(part)) = mode;
    });
    return Key::cost(best);
  }

  // The best of `types`, a set of MbPlan bits. Smaller blocks are given up once they take more bits than `limit`, or
  // than larger ones. If nothing is left, the bits are huge.
  WARPENC_FN BypassChoice choose(auto& team, int types, int limit) const {
    const CostModel& model = job.model;
    BypassChoice best{{}, kHugeCost, 0};
    if ((types & kPlanIntra16x16) != 0) {
      const int key = choose_whole(
          team, 0, kLumaBlocks, [&](int /*mode*/) { return model.intra_16x16; }, scratch.trials[0].prediction);
      best = {{MbType::kIntra16x16, false, static_cast<uint8_t>(Key::index(key)), 0, 0}, Key::cost(key), 0};
    }
    WARPENC_NO_UNROLL
    for (int size = 8; size >= 4; size /= 2) {
      if ((types & (size == 8 ? kPlanIntra8x8 : kPlanIntra4x4)) == 0) continue;
      const int bound = lesser(limit, best.bits);
      int bits = model.intra_nxn;
      WARPENC_NO_UNROLL
      for (int block = 0; block < kLumaBlocks && bits < bound; block += size * size / 16)
        bits += choose_block(team, size, block, scratch.trials[1 - best.trial]);
      if (bits < bound)
        best = {{size == 8 ? MbType::kIntra8x8 : MbType::kIntra4x4, size == 8, 0, 0, 0}, bits, 1 - best.trial};
    }
    const int chroma = choose_whole(
        team, kLumaBlocks, kMbBlocks - kLumaBlocks, [&](int mode) { return chroma_mode_bits(model, mode); },
        scratch.trials[best.trial].prediction);
    best.state.chroma_mode = static_cast<uint8_t>(chroma_mode_number(Key::index(chroma)));
    best.bits += Key::cost(chroma);
    return best;
  }
};

}  // namespace warpenc::h264
