// Writes the records of record.h. Skip, direct, partitions and vector differences are read from the final motion.
#pragma once

#include "cuda/kernels/h264/residual.h"
#include "cuda/kernels/h264/vector_prediction.h"

namespace warpenc::h264 {

struct Pack : MbKernel {
  static constexpr const char* kName = "pack";
  struct Scratch {
    Neighbours neighbours;
    Motion motion;
  };

  static WARPENC_FN int coded_block_pattern(const MbState& state) {
    const uint32_t groups = state.coded_groups;
    int luma = 0;
    WARPENC_UNROLL
    for (int k = 0; k < 4; ++k) luma |= (((groups >> (4 * k)) & 15) != 0) << k;
    if (state.type == MbType::kIntra16x16 && luma != 0) luma = 15;
    return luma | ((groups & kChromaAcGroups) != 0 ? 2 : (groups & kChromaDcGroups) != 0) << 4;
  }

  static WARPENC_FN MbType inter_type(const Labelling& labelling) {
    if (labelling.direct_quadrants == 15) return MbType::kDirect;
    if (labelling.shape == kWhole) return MbType::kInter16x16;
    if (labelling.shape == kQuarters) return MbType::kInter8x8;
    return labelling.shape == kRows ? MbType::kInter16x8 : MbType::kInter8x16;
  }

  static WARPENC_FN int body_bytes(MbType type) {
    if (type == MbType::kPcm) return kPcmBytes;
    if (type == MbType::kIntra16x16 || type == MbType::kDirect) return 0;
    return type <= MbType::kIntra8x8 ? sizeof(IntraRecord) : sizeof(InterRecord);
  }

  static WARPENC_FN void write_motion(auto& team, const Motion& motion, const Lanes<Labelling>& labels,
                                      InterRecord& out) {
    team.each(8, [&](int lane) {
      const Mv mv = motion.mv[lane >> 2][lane & 3];
      const Labelling& own = labels[lane];
      out.ref[lane >> 2][lane & 3] = static_cast<int8_t>(own.sent ? mv.ref() : -1);
      out.mvd[lane >> 2][lane & 3][0] = static_cast<int16_t>(own.sent ? mv.x() - own.predictor.x() : 0);
      out.mvd[lane >> 2][lane & 3][1] = static_cast<int16_t>(own.sent ? mv.y() - own.predictor.y() : 0);
    });
  }

  static WARPENC_FN void write_samples(auto& team, const Job& job, const MbPlace& mb, uint8_t* out) {
    team.each(kPcmBytes / 4, [&](int i) {
      const int offset = i < 64 ? job.layout.offset(0, 16 * mb.x + 4 * (i % 4), 16 * mb.y + i / 4)
                                : job.layout.offset(i / 16 - 3, 8 * mb.x + 4 * (i % 2), 8 * mb.y + i % 16 / 2);
      store(out + 4 * i, load<uint32_t>(job.work.unfiltered + offset));
    });
  }

  struct Group {
    Run runs[2];
    uint32_t mask;
  };

  static WARPENC_FN Group load_group(const int16_t* levels) {
    Group group{{load<Run>(levels), load<Run>(levels + 8)}, 0};
    WARPENC_UNROLL
    for (int i = 0; i < 16; ++i) group.mask |= (group.runs[i / 8].at[i % 8] != 0) << i;
    return group;
  }

  static WARPENC_FN void write_group(const Group& group, uint8_t* out) {
    store(out, static_cast<uint16_t>(group.mask));
    WARPENC_UNROLL
    for (int i = 0; i < 16; ++i) {
      if (has_bit(group.mask, i)) store(out += 2, group.runs[i / 8].at[i % 8]);
    }
  }

  // Rate control learns how this compares with the true size, so only the proportions matter.
  static WARPENC_FN int estimate_bits(auto& team, MbType type, const Motion& motion, const Lanes<Labelling>& labels,
                                      const Lanes<Group>& groups) {
    if (type == MbType::kPcm) return 8 * kPcmBytes;
    const int sixteenths = team.sum([&](int lane) {
      const Group& group = groups[lane];
      int sum = group.mask == 0 ? 0 : 40 + 6 * highest_bit(group.mask);
      WARPENC_UNROLL
      for (int i = 0; i < 16; ++i) {
        if (has_bit(group.mask, i)) sum += 52 + 2 * log2_q4(magnitude(group.runs[i / 8].at[i % 8]));
      }
      const Labelling& own = labels[lane];
      const bool sends_vector = lane < 8 && own.sent && (lane & 3 & own.shape) == (lane & 3);
      return sum + (sends_vector ? 16 + vector_bits(motion.mv[lane >> 2][lane & 3], own.predictor) : 0);
    });
    return sixteenths / 16 + (type == MbType::kIntra4x4 ? 44 : type == MbType::kIntra8x8 ? 16 : 6);
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const MbPlace mb = place_of(job.layout, index);
    const MbState state = job.work.states[index];
    auto& picture = *reinterpret_cast<PictureRecord*>(job.records);
    uint8_t* slot = job.records + first_record_offset(index);
    if (index == 0) team.once([&] { picture.stalled = job.wavefront.control->patience == 0; });

    MbType type = state.type;
    Lanes<Labelling> labels{};
    if (!state.intra()) {
      copy_words(team, scratch.motion, job.work.motion[index]);
      load_neighbours(team, job, job.work.motion, mb, colocated_still(job, mb), scratch.neighbours);
      labels = label(team, job, scratch.neighbours, [&](int /*candidate*/) -> const Motion& { return scratch.motion; });
      // Every lane has the same candidate, so these are uniform.
      const Labelling labelling = team.get(labels, 0);
      if (labelling.inferred && state.coded_groups == 0) {
        team.once([&] { store(slot, uint32_t{0}); });
        return;
      }
      type = inter_type(labelling);
    }

    const auto groups = team.map([&](int lane) {
      return has_bit(state.coded_groups, lane) ? load_group(job.work.levels[index].value + 16 * lane) : Group{};
    });
    auto starts =
        team.map([&](int lane) { return groups[lane].mask == 0 ? 0 : 2 + 2 * count_bits(groups[lane].mask); });
    team.prefix_sum(starts, kLanes);
    const int size = round_up(static_cast<int>(sizeof(MbRecord)) + body_bytes(type) + team.get(starts, kLanes - 1), 4);
    const int bits = job.estimates ? estimate_bits(team, type, scratch.motion, labels, groups) : 0;
    Lanes<uint32_t> offset{};
    team.each(1, [&](int lane) {
      if (job.estimates) atomic_add(&picture.bits, static_cast<uint64_t>(bits));
      offset[lane] =
          first_record_offset(job.layout.mb_count()) + atomic_add(&picture.size, static_cast<uint32_t>(size));
      store(slot, offset[lane]);
      store(job.records + offset[lane],
            MbRecord{type, static_cast<uint8_t>(coded_block_pattern(state)), job.qps[index], state.transform_8x8,
                     state.luma_mode, state.chroma_mode, state.coded_groups});
    });
    uint8_t* body = job.records + team.get(offset, 0) + sizeof(MbRecord);
    if (type == MbType::kPcm) {
      write_samples(team, job, mb, body);
    } else if (type <= MbType::kIntra8x8) {
      team.each(kLumaBlocks, [&](int i) { store(body + i, job.work.intra_modes[index].coded.coded_mode[i]); });
    } else if (type > MbType::kDirect) {
      write_motion(team, scratch.motion, labels, *reinterpret_cast<InterRecord*>(body));
    }
    team.each([&](int lane) {
      if (groups[lane].mask != 0) write_group(groups[lane], body + body_bytes(type) + starts[lane]);
    });
  }
};

}  // namespace warpenc::h264
