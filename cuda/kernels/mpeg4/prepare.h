// Settles what holds for a whole picture, once it has been searched. One team does it.
#pragma once

#include "cuda/kernels/mpeg4/vectors.h"
#include "cuda/kernels/mpeg4/vop_job.h"

namespace warpenc::mpeg4 {

struct Prepare {
  static constexpr const char* kName = "prepare";
  static constexpr int kSamples = 32;  // For each lane.
  using Job = VopJob;
  using Scratch = NoScratch;

  static constexpr int teams(const Job& /*job*/) { return 1; }

  // Each step up adds a bit to every difference that is not zero, so a few long vectors are not worth it.
  static WARPENC_FN int vector_code(auto& team, const Job& job, int list) {
    constexpr int kCountBits = 8;
    const int mbs = job.layout.mb_count();
    const auto counts = team.map([&](int lane) {
      uint64_t by_code = 0;
      WARPENC_UNROLL
      for (int i = 0; i < kSamples; ++i) {
        const Mv mv = job.work.motion[(kLanes * i + lane) * mbs / (kLanes * kSamples)].mv[list][0];
        const int reach = greater(magnitude(mv.x()), magnitude(mv.y())) >> job.unit_shift();
        by_code += uint64_t{1} << (kCountBits * (highest_bit(reach | 16) - 4));
      }
      return by_code;
    });
    int code = kMaxVectorCode;
    for (int longer = 0; code > 1; --code) {
      longer += team.sum([&](int lane) { return static_cast<int>(counts[lane] >> (kCountBits * (code - 1))) & 255; });
      if (longer * job.model.long_vectors >= kLanes * kSamples) break;
    }
    return code;
  }

  static WARPENC_FN void run(auto& team, Scratch& /*scratch*/, const Job& job, int /*index*/) {
    const int sum = team.sum([&](int lane) {
      uint32_t rows = 0;
      for (int row = lane; row < job.layout.mb_height; row += kLanes) rows += job.qp_sums[row];
      return static_cast<int>(rows);
    });
    const bool searched = job.type != PictureType::kI && !job.blank;
    const int forward = searched ? vector_code(team, job, 0) : 1;
    const int backward = searched && job.lists() == 2 ? vector_code(team, job, 1) : 1;
    team.once([&] {
      *job.work.facts = {{forward, backward}, Wanted::at(sum / job.layout.mb_count()).quantiser()};
      store(job.records, PictureRecord{0, 0, 0, {}, {static_cast<uint8_t>(forward), static_cast<uint8_t>(backward)}});
    });
  }
};

}  // namespace warpenc::mpeg4
