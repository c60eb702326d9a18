// Completes the records of record.h. Skip, direct, partitions and vector differences are read from the final motion,
// and predicted intra modes from the final modes.
#pragma once

#include "cuda/kernels/h264/intra_prediction.h"
#include "cuda/kernels/h264/level_record.h"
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

  static WARPENC_FN void write_motion(auto& team, const Motion& motion, const Lanes<Labelling>& labels,
                                      InterRecord& out) {
    team.each(8, [&](int lane) {
      const int list = lane >> 2;
      const Mv mv = motion.mv[list][lane & 3];
      const Labelling& own = labels[lane];
      for (int quadrant = 0; quadrant < 4; ++quadrant) {
        if ((quadrant & own.shape) != (lane & 3)) continue;
        out.ref[list][quadrant] = static_cast<int8_t>(own.sent ? mv.ref() : -1);
        out.mvd[list][quadrant][0] = static_cast<int16_t>(own.sent ? mv.x() - own.predictor.x() : 0);
        out.mvd[list][quadrant][1] = static_cast<int16_t>(own.sent ? mv.y() - own.predictor.y() : 0);
      }
    });
  }

  static WARPENC_FN void write_modes(auto& team, const Job& job, const MbPlace& mb, IntraRecord& out) {
    const auto mode_at = [&](int x, int y) -> int {
      const int at = neighbour_at(job, mb, x < 0 ? -1 : 0, y < 0);
      if (at < 0) return kNoMode;
      return job.work.states[at].type <= MbType::kIntra8x8 ? job.work.intra_modes[at].mode[block_at(x & 3, y & 3)]
                                                           : int{kDc};
    };
    team.each(kLumaBlocks, [&](int block) {
      const int x = block_x(block) / 4;
      const int y = block_y(block) / 4;
      const int predicted = predicted_mode(mode_at(x - 1, y), mode_at(x, y - 1));
      const int mode = job.work.intra_modes[mb.index].mode[block];
      out.coded_mode[block] = static_cast<int8_t>(mode == predicted ? -1 : mode - (mode > predicted));
    });
  }

  // Of all but the levels.
  static WARPENC_FN int estimate_bits(auto& team, MbType type, const Motion& motion, const Lanes<Labelling>& labels) {
    const int sixteenths = team.sum([&](int lane) {
      const Labelling& own = labels[lane];
      return lane < 8 && own.sent ? 16 + vector_bits(motion.mv[lane >> 2][lane & 3], own.predictor) : 0;
    });
    return sixteenths / 16 + (type == MbType::kIntra4x4 ? 44 : type == MbType::kIntra8x8 ? 16 : 6);
  }

  static WARPENC_FN void run(auto& team, Scratch& scratch, const Job& job, int index) {
    const MbPlace mb = place_of(job.layout, index);
    const MbState state = job.work.states[index];
    uint8_t* slot = job.records + first_record_offset(index);
    if (index == 0) {
      team.once([&] { reinterpret_cast<PictureRecord*>(job.records)->stalled = job.wavefront.control->patience == 0; });
    }

    MbType type = state.type;
    Lanes<Labelling> labels{};
    if (!state.intra()) {
      copy_words(team, scratch.motion, job.work.motion[index]);
      load_neighbours(team, job, job.work.motion, mb, colocated_still(job, mb), scratch.neighbours);
      if (state.coded_groups == 0 && same_motion(team, scratch.motion, scratch.neighbours.inferred)) {
        return team.once([&] { store(slot, uint32_t{0}); });
      }
      labels = label(team, job, scratch.neighbours, [&](int /*candidate*/) -> const Motion& { return scratch.motion; });
      type = inter_type(team.get(labels, 0));  // Every lane has the same candidate.
    }

    uint8_t* record = state.has_data() ? job.records + load<uint32_t>(slot)
                                       : reserve_record(team, job, index, bytes_before_levels(type));
    team.once([&] {
      store(record, MbRecord{type, static_cast<uint8_t>(coded_block_pattern(state)), job.work.sent_qps[index],
                             state.transform_8x8, state.luma_mode, state.chroma_mode, state.coded_groups});
    });
    if (type <= MbType::kIntra8x8)
      write_modes(team, job, mb, *reinterpret_cast<IntraRecord*>(record + sizeof(MbRecord)));
    if (type > MbType::kDirect)
      write_motion(team, scratch.motion, labels, *reinterpret_cast<InterRecord*>(record + sizeof(MbRecord)));
    if (job.estimates) add_estimate(team, job, estimate_bits(team, type, scratch.motion, labels));
  }
};

}  // namespace warpenc::h264
