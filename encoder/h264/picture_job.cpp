#include "encoder/h264/picture_job.h"

#include <algorithm>
#include <cstdlib>

#include "encoder/h264/level.h"
#include "encoder/h264/profile.h"
#include "encoder/lookahead/fade.h"

namespace warpenc::h264 {
namespace {

// List 1's share of a bi-prediction under implicit weights (clause 8.4.2.3.1), from the distances to the references.
int implicit_weight(int64_t past, int64_t future) {
  const int tb = static_cast<int>(std::min<int64_t>(kPocPerFrame * past, 127));
  const int td = static_cast<int>(std::min<int64_t>(kPocPerFrame * (past + future), 127));
  return ((tb * ((16384 + td / 2) / td) + 32) >> 6) >> 2;
}

// How many 256ths larger the step is at a QP that is this much higher.
int step_ratio_q8(int higher_q8, int most) {
  higher_q8 = std::clamp(higher_q8, 0, most << 8);
  const int whole = higher_q8 >> 8;
  return step_q8(4 + whole) + ((step_q8(5 + whole) - step_q8(4 + whole)) * (higher_q8 & 255) >> 8);
}

CostModel model_of(const Config& config, const PicturePlan& plan) {
  CostModel model;
  model.texture = 6 * config.psy_rd_q8 >> 8;
  // Each level of B-frames blurs foliage further. Sharper predictions have more error, but there the texture hides it.
  if (plan.type == SliceType::kB) model.rich_texture = (plan.predicted_from ? 32 : 78) * config.psy_rd_q8 >> 8;
  // A level that is rounded down takes contrast with it. Anchors keep the most anyway, and the more they differ from
  // B-frames, the more texture pulses.
  const int raise = plan.type == SliceType::kB ? 8 : 1;
  model.rounding += std::min((raise * std::min(config.psy_rd_q8, 256) + 32 * config.psy_trellis_q8) >> 8, 16);
  if (config.tuning.keeps_grain) model.lambda = model.level_lambda = model.intra_level_lambda = 12;
  return model;
}

// CABAC learns that lossless pictures are mostly split, and seldom have the predicted intra mode.
CostModel lossless_model() {
  CostModel model;
  model.halves = 70;
  model.quarters = 100;
  model.other_mode = 48;
  return model;
}

// Past the highest QP, bits are made as much dearer as they would be at the QP that was wanted. Chroma's QP stops at
// 39, so near 51 its errors would outweigh luma's 16 to 1, and take the few bits that there are.
CostModel under_pressure(CostModel model, const SourceFrame& source) {
  const int step = step_ratio_q8(source.excess_qp_q8, 18);
  for (int* lambda : {&model.lambda, &model.level_lambda, &model.intra_level_lambda})
    *lambda = *lambda * step * step >> 16;
  model.satd_lambda = model.satd_lambda * step >> 8;
  const int chroma_step = step_ratio_q8(source.steered_qp_q8 - 42 * 256, 12);
  model.chroma_price = chroma_step * chroma_step >> 8;
  model.chroma_weight = 256 * 256 / model.chroma_price;
  return model;
}

// Slices cost a small picture a tenth of its bits, and a large one its latency if there are too few to write side by
// side. So each gets what a core writes in about a fifth of a millisecond, judged by the picture before.
int slices_of(const Config& config, const PicturePlan& plan, const PictureParts& parts) {
  constexpr int kSliceRecordBytes = 12'000;
  if (config.most_slices == 0 || plan.type != SliceType::kP) return config.slices;
  const int wanted = parts.references.at(plan.refs[0][0])->record_bytes / kSliceRecordBytes;
  return std::clamp(wanted, divide_up(config.slices, 2), config.most_slices);
}

}  // namespace

FrameJob picture_job(const Config& config, const PicturePlan& plan, const PictureParts& parts) {
  const SourceFrame& source = parts.source;
  FrameJob job{};
  job.layout = parts.layout;
  job.type = plan.type;
  job.cabac = config.cabac;
  job.transform_8x8 = config.transform_8x8;
  job.deblock = config.deblock;
  job.lossless = config.lossless;
  job.lowest_pcm = config.profile < Profile::kHigh;
  job.alpha_offset = static_cast<int8_t>(2 * config.deblock_alpha);
  job.beta_offset = static_cast<int8_t>(2 * config.deblock_beta);
  job.chroma_qp_offset = static_cast<int8_t>(config.chroma_qp_offset);
  job.max_vertical_vector = std::min(4 * max_vertical_vector(config.level) - 1, Mv::kLimit);
  job.slices = slices_of(config, plan, parts);

  job.slice_starts = parts.slice_starts;
  job.source = parts.samples;
  job.qps = source.qps;
  if (!source.request.qp_offsets.empty()) job.callers_offsets = source.callers_offsets;
  job.intra_costs = source.intra_costs;
  job.qp_sums = source.qp_sums;
  job.effort = config.efforts.of(plan.type, plan.predicted_from);
  job.model = config.lossless ? lossless_model() : under_pressure(model_of(config, plan), source);
  job.estimates = config.watches_sizes();
  job.blank = parts.group.blank;
  job.refreshed = parts.group.refreshed;
  job.records = parts.records;
  if (parts.own != nullptr) {
    job.picture = parts.own->picture.get();
    job.planes = parts.own->planes.get();
    job.still = parts.own->colocated.get();
  }
  if (job.picture == nullptr) job.picture = parts.spare;
  if (const auto fade = plan.depth == 0 && parts.group.may_fade ? measured_fade(source) : std::nullopt) {
    job.weighted = true;
    job.weights = fade->weights;
  }

  if (plan.type == SliceType::kB) job.colocated_still = parts.references.at(plan.refs[1][0])->colocated.get();
  for (int list = 0; list < 2; ++list) {
    for (const int64_t frame : plan.refs[list]) {
      const int ref = job.ref_count[list]++;
      if (ref == 0) job.seeds[list] = source.field_to(frame)->vectors;
      job.refs[list][ref] = parts.references.at(frame)->planes.get();
      job.distances[list][ref] = static_cast<uint8_t>(std::min<int64_t>(std::abs(frame - plan.frame), 255));
    }
  }
  for (int past = 0; past < job.ref_count[0]; ++past) {
    for (int future = 0; future < job.ref_count[1]; ++future) {
      job.bi_weights[past][future] =
          config.weighted_b ? implicit_weight(job.distances[0][past], job.distances[1][future]) : 32;
    }
  }
  return job;
}

}  // namespace warpenc::h264
