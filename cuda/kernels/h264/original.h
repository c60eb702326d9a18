// A macroblock's source, and how far a prediction is from it: by squared error, and by its look.
#pragma once

#include "cuda/kernels/core/distortion.h"
#include "cuda/kernels/h264/frame_job.h"
#include "cuda/kernels/motion/compensation.h"

namespace warpenc::h264 {

// As costs.
struct PredictionError {
  int luma;
  int chroma;
  int texture;

  [[nodiscard]] constexpr int total() const { return luma + chroma + texture; }
};

struct Original {
  // A macroblock is rich in texture where every block has this much, which a lone edge does not give. It starts to
  // count at three quarters of that.
  static constexpr int kRichSatd = 128;
  static constexpr int kHardEdge = 16 * 12;

  struct Two {
    int first;
    int second;
  };

  const FrameJob& job;
  int qp;
  int qp_of_chroma;
  MbSamples samples;
  Lanes<int> textures;  // Of the lane's block.
  int texture_weight;

  // Each block's SATD against its own mean, in the order of luma_blocks.
  static WARPENC_FN Lanes<int> textures_of(auto& team, const MbSamples& even, const MbSamples& odd) {
    const auto blocks = luma_blocks(team, even, odd);
    return team.map([&](int lane) { return satd(blocks[lane], Block4{}) - (sum_of(blocks[lane]) / 2 >> kExtraBits); });
  }

  static WARPENC_FN Original of(auto& team, const FrameJob& job, int qp, const MbSamples& samples) {
    const CostModel& model = job.model;
    const auto textures = textures_of(team, samples, samples);
    constexpr int kRamp = kLanes * kRichSatd / 4;
    const int richness = greater(team.sum([&](int lane) { return lesser(textures[lane], kRichSatd); }) - 3 * kRamp, 0);
    return {job,     qp,       chroma_qp(qp, job.chroma_qp_offset),
            samples, textures, model.texture + model.rich_texture * richness / kRamp};
  }

  static WARPENC_FN Original of(auto& team, const FrameJob& job, const MbPlace& mb) {
    return of(team, job, job.qps[mb.index],
              team.map([&](int lane) { return LaneSamples::load_from(job.layout, job.source, mb, lane); }));
  }

  // Whether exactly flat blocks lie beside a hard edge, as in masks, plots and text. A camera hardly ever gives that.
  WARPENC_FN bool is_drawn(auto& team, int edge = kHardEdge) const {
    const uint32_t flat = team.ballot([&](int lane) { return textures[lane] == 0; }) & lanes_from(0, kLanes, 2);
    return count_bits(flat) >= 2 && team.ballot([&](int lane) { return textures[lane] >= edge; }) != 0;
  }

  // Of luma, and of chroma.
  WARPENC_FN Two squared_errors(auto& team, const MbSamples& shown) const {
    return {team.sum([&](int lane) {
              return sum_of_squares(samples[lane].luma[0], shown[lane].luma[0],
                                    sum_of_squares(samples[lane].luma[1], shown[lane].luma[1], 0));
            }),
            team.sum([&](int lane) { return sum_of_squares(samples[lane].chroma, shown[lane].chroma, 0); })};
  }

  [[nodiscard]] WARPENC_FN PredictionError error_of(Two squared, int texture) const {
    return {distortion_cost(squared.first, qp), job.model.weigh_chroma(distortion_cost(squared.second, qp_of_chroma)),
            texture};
  }

  // Squared error prefers a smooth picture to texture that is slightly out of place, and the eye does not. So a mode
  // also pays for the texture that each quadrant loses. Adding some earns nothing. Two take no longer than one.
  WARPENC_FN Two texture_costs(auto& team, const MbSamples& first, const MbSamples& second) const {
    if (texture_weight == 0) return {};
    auto lost = textures_of(team, first, second);
    lost = team.map([&](int lane) { return textures[lane] - lost[lane]; });
    team.sum_across(lost, within(8) & ~within(2));
    const auto cost = [&](int which) {
      return texture_cost(texture_weight,
                          team.sum([&](int lane) { return lane % 8 == which ? greater(lost[lane], 0) : 0; }), qp);
    };
    return {cost(0), cost(1)};
  }

  WARPENC_FN PredictionError error(auto& team, const MbSamples& shown) const {
    return error_of(squared_errors(team, shown), texture_costs(team, shown, shown).first);
  }
};

}  // namespace warpenc::h264
