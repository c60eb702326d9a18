// Quantises, records and reconstructs the chosen macroblocks. A lane takes a block, so a team takes five macroblocks.
#pragma once

#include "cuda/kernels/mpeg4/measure.h"

namespace warpenc::mpeg4 {

struct Code {
  static constexpr const char* kName = "code";
  static constexpr int kOccupancy = 16;
  static constexpr int kConvoy = 8;
  using Job = VopJob;
  struct Scratch {
    BlockScratch blocks[kLanes];
    Links links[kLanes];
    Choice choices[kOptions];
  };

  struct Block {
    MbPlace mb;
    int number;  // -1 in a lane that has none.
    Quantiser quantiser;
    uint64_t sent;
    Block8 samples;
  };

  static constexpr int teams(const Job& job) { return divide_up(job.layout.mb_count(), kOptions); }

  static WARPENC_FN Choice choice_of(const Job& job, int mb) {
    if (job.type != PictureType::kI && !job.blank) return job.work.chosen[mb];
    const Mv unused = Mv::unused();
    Choice choice{
        {{{}, {unused, unused, unused, unused}}}, {}, Mode::kSkipped, false, 0, 0, job.type == PictureType::kP};
    if (job.type != PictureType::kI) return choice;
    choice.mode = Mode::kIntra;
    choice.pattern = job.blank ? 0 : kAllBlocks;
    choice.bits = header_bits(job, choice, choice.pattern);
    return choice;
  }

  static WARPENC_FN Block quantise(Scratch& scratch, const Job& job, int mb, int lane) {
    if (lane >= kOptions * kBlocks || mb >= job.layout.mb_count()) return {{}, -1, {}, 0, {}};
    const Choice& choice = scratch.choices[lane / kBlocks];
    const int scale = job.steered ? job.work.quantisers[mb] : job.work.facts->quantiser;
    Block block{place_of(job.layout, mb), lane % kBlocks, {scale, job.mpeg_quant, choice.mode == Mode::kIntra}, 0, {}};
    const BlockPlace place = BlockPlace::of(block.mb, block.number);
    const bool coded = (choice.pattern & block_bit(block.number)) != 0 && !place.is_hidden(job.layout);
    if (coded || job.picture != nullptr)
      block.samples = predict(job, block.mb, block.number, choice, scratch.blocks[lane]);
    if (!coded && !block.quantiser.intra) return block;
    const Block8 source = load_block8(job.layout, job.source, place);
    if (coded) {
      const int lambda = job.lambda(mb);
      const uint64_t large = transform(source, block.samples, block.quantiser.threshold(lambda), scratch.blocks[lane]);
      block.sent = choose_levels(block.quantiser, lambda, large, scratch.blocks[lane], &scratch.links[lane]).sent;
    }
    if (!block.quantiser.intra) return block;
    // Mid grey is what a DC is first predicted to be, so in a blank picture no difference is ever sent.
    const int step = dc_scaler(scale, place.plane == 0);
    const int dc = ((job.blank ? 64 * 128 : sum_of(source)) + 4 * step) / (8 * step);
    scratch.blocks[lane].value[0] = static_cast<int16_t>(lesser(dc, kMaxCoefficient / step));
    block.sent |= 1;
    return block;
  }

  static WARPENC_FN int level_count(uint64_t sent) {
    return count_bits(static_cast<uint32_t>(sent)) + count_bits(static_cast<uint32_t>(sent >> 32));
  }

  static WARPENC_FN void write_head(const Choice& choice, int pattern, int quantiser, uint8_t* out) {
    store(out, MbRecord{choice.mode, static_cast<uint8_t>(pattern), static_cast<uint8_t>(quantiser)});
    for (int i = 0; i < vector_count(choice.mode); ++i) {
      const Mv mv = choice.mode == Mode::kDirect        ? choice.delta
                    : choice.mode <= Mode::kFourVectors ? choice.motion.mv[0][i]
                                                        : choice.motion.mv[choice.mode == Mode::kBackward ? 1 : i][0];
      store(out + sizeof(MbRecord) + sizeof mv * i, mv);
    }
  }

  static WARPENC_FN void write_levels(uint64_t sent, const BlockScratch& levels, uint8_t* out) {
    store(out, static_cast<uint32_t>(sent));
    store(out + 4, static_cast<uint32_t>(sent >> 32));
    for (out += 8; sent != 0; sent &= sent - 1, out += 2) store(out, levels.value[lowest_position(sent)]);
  }

  static WARPENC_FN void count(auto& team, const Scratch& scratch, const Job& job, const Lanes<Block>& blocks) {
    const int quantisers =
        team.sum([&](int lane) { return blocks[lane].number == 0 ? blocks[lane].quantiser.scale : 0; });
    const int least = job.type == PictureType::kI ? kLeastIntraBits : job.type == PictureType::kP;
    const int bits = team.sum([&](int lane) {
      const Block& block = blocks[lane];
      if (!job.estimates || block.number < 0) return 0;
      return bits_of_levels(block.quantiser, block.sent, scratch.blocks[lane]) +
             (block.number == 0 ? scratch.choices[lane / kBlocks].bits - least : 0);
    });
    team.once([&] {
      auto& picture = *reinterpret_cast<PictureRecord*>(job.records);
      atomic_add(&picture.qp_sum, static_cast<uint32_t>(quantisers));
      if (job.estimates) atomic_add(&picture.bits, static_cast<uint64_t>(bits));
    });
  }

  static WARPENC_FN void record(auto& team, const Scratch& scratch, const Job& job, const Lanes<Block>& blocks) {
    const uint32_t coded = team.ballot([&](int lane) { return blocks[lane].sent != 0; });
    // These three are for a macroblock's first lane.
    const auto pattern = [&](int lane) {
      int bits = 0;
      WARPENC_UNROLL
      for (int block = 0; block < kBlocks; ++block) bits |= has_bit(coded, lane + block) ? block_bit(block) : 0;
      return bits;
    };
    const auto is_plain = [&](int lane) {
      const Choice& choice = scratch.choices[lane / kBlocks];
      return choice.mode == Mode::kDirect && choice.delta == Mv{} && pattern(lane) == 0;
    };
    const auto heads = team.map([&](int lane) {
      if (blocks[lane].number != 0) return 0;
      const Mode mode = scratch.choices[lane / kBlocks].mode;
      return mode == Mode::kSkipped || is_plain(lane)
                 ? 0
                 : static_cast<int>(sizeof(MbRecord) + sizeof(Mv) * vector_count(mode));
    });
    auto starts = team.map([&](int lane) {
      return heads[lane] + (blocks[lane].sent != 0 ? block_record_bytes(level_count(blocks[lane].sent)) : 0);
    });
    team.prefix_sum(starts, kLanes);
    const auto size = static_cast<uint32_t>(team.get(starts, kLanes - 1));
    Lanes<uint32_t> taken{};
    team.each(1,
              [&](int lane) { taken[lane] = atomic_add(&reinterpret_cast<PictureRecord*>(job.records)->size, size); });
    const uint32_t first = first_record_offset(job.layout.mb_count()) + team.get(taken, 0);
    team.each([&](int lane) {
      const Block& block = blocks[lane];
      const uint32_t offset = first + starts[lane];
      if (block.number == 0) {
        store(job.records + first_record_offset(block.mb.index), heads[lane] > 0  ? offset
                                                                 : is_plain(lane) ? kPlainDirect
                                                                                  : 0);
      }
      if (heads[lane] > 0)
        write_head(scratch.choices[lane / kBlocks], pattern(lane), block.quantiser.scale, job.records + offset);
      if (block.sent != 0) write_levels(block.sent, scratch.blocks[lane], job.records + offset + heads[lane]);
    });
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const int first = kOptions * index;
    team.each(lesser(kOptions, job.layout.mb_count() - first),
              [&](int i) { scratch.choices[i] = choice_of(job, first + i); });
    Lanes<Block> blocks;
    team.each([&](int lane) { blocks[lane] = quantise(scratch, job, first + lane / kBlocks, lane); });
    count(team, scratch, job, blocks);
    record(team, scratch, job, blocks);
    if (job.picture == nullptr) return;
    team.each([&](int lane) {
      Block& block = blocks[lane];
      if (block.number < 0) return;
      const BlockPlace place = BlockPlace::of(block.mb, block.number);
      if (block.sent != 0) {
        add_residual(block.quantiser, dc_scaler(block.quantiser.scale, place.plane == 0), block.sent,
                     scratch.blocks[lane], block.samples);
      }
      store_block8(job.layout, job.picture, place, block.samples);
    });
  }
};

}  // namespace warpenc::mpeg4
