// MPEG-4 Part 2 as the rest of the encoder sees it.
#include "encoder/mpeg4/codec.h"

#include <algorithm>

#include "encoder/base/replace_bytes.h"
#include "encoder/base/text.h"
#include "encoder/coding/chained_coder.h"
#include "encoder/mpeg4/headers.h"
#include "encoder/mpeg4/level.h"
#include "encoder/mpeg4/presets.h"
#include "encoder/mpeg4/profile.h"
#include "encoder/mpeg4/slice_writer.h"
#include "encoder/mpeg4/stages.h"

namespace warpenc::mpeg4 {
namespace {

void write_vop(const Config& config, const VopPlan& plan, const uint8_t* records, const SliceLoop& loop,
               CodedPicture& coded) {
  std::vector<std::vector<uint8_t>> slices(config.slices);
  loop(config.slices, [&](int slice) {
    thread_local BitWriter out;  // A new one would grow in steps, each of them cleared, copied and paged in.
    out.clear();
    write_slice(config, plan, records, slice, out);
    slices[slice].assign(out.bytes().begin(), out.bytes().end());
  });
  if (plan.keyframe) {
    BitWriter out;
    out.put_bytes(sequence_headers(config.with_aspect(plan.aspect)));
    write_group_header(config, plan, out);
    coded.bytes.assign(out.bytes().begin(), out.bytes().end());
  }
  coded.messages_offset = coded.bytes.size();
  for (const std::vector<uint8_t>& slice : slices) coded.bytes.insert(coded.bytes.end(), slice.begin(), slice.end());
  coded.disposable = !plan.predicted_from;
}

void add_references(const VopPlan& plan, const PictureParts& parts, VopJob& job) {
  for (int list = 0; list < job.lists(); ++list) {
    job.refs[list] = parts.references.at(plan.refs[list][0])->picture.get();
    job.ref_planes[list] = parts.references.at(plan.refs[list][0])->planes.get();
    job.seeds[list] = parts.source.field_to(plan.refs[list][0])->vectors;
  }
  if (plan.type == PictureType::kB) {
    job.past_distance = static_cast<int>(plan.frame - plan.refs[0][0]);
    job.anchor_distance = parts.group.length();
    job.colocated = reinterpret_cast<const Choice*>(parts.references.at(plan.refs[1][0])->colocated.get());
    return;
  }
  job.work.chosen = reinterpret_cast<Choice*>(parts.own->colocated.get());
  for (int place = 1; place < parts.group.length(); ++place)
    job.between[job.between_count++] = parts.group.at(place).picture;
  job.between_qps_q8 = parts.group.at(1).exact_qps_q8;
}

struct Coding {
  using Plan = VopPlan;
  using Planner = mpeg4::Planner;
  using Job = VopJob;
  using Stages = mpeg4::Stages;
  static constexpr bool kPredictsFromPictures = true;
  static constexpr size_t kMbColocatedBytes = sizeof(Choice);

  static size_t most_mb_bytes(const Config& /*config*/) { return kMaxMbRecordBytes; }

  static int held_anchors(const Config& /*config*/) { return 2; }

  static std::vector<Plan> plan(Planner& planner, const Config& /*config*/, const Group& group) {
    const PictureType anchor_type = group.type == AnchorType::kP ? PictureType::kP : PictureType::kI;
    std::vector<Plan> plans = planner.plan_group(group.length(), anchor_type, group.type == AnchorType::kIdr);
    plans.front().aspect = group.anchor().request.aspect;
    return plans;
  }

  static Job job(const Config& config, const Plan& plan, const PictureParts& parts) {
    const SourceFrame& source = parts.source;
    const bool qps_differ = config.aq_strength_q8 > 0 || config.propagate || !source.request.qp_offsets.empty();
    Job job{};
    job.layout = parts.layout;
    job.type = plan.type;
    job.quarter_sample = config.quarter_sample;
    job.mpeg_quant = config.mpeg_quant;
    job.blank = parts.group.blank;
    job.steered = qps_differ && plan.type != PictureType::kB && !job.blank;
    job.staggered = config.rate.buffer > 0 && plan.type == PictureType::kP;
    job.estimates = config.watches_sizes();
    job.rounding = plan.rounding;
    job.slices = config.slices;
    job.source = parts.samples;
    job.qps_q8 = source.exact_qps_q8;
    job.qp_sums = source.qp_sums;
    job.excess_qp_q8 = source.excess_qp_q8;
    if (parts.own != nullptr) {
      job.picture = parts.own->picture.get();
      job.planes = parts.own->planes.get();
    }
    job.records = parts.records;
    job.effort = config.efforts.of(plan.type, plan.predicted_from);
    if (config.tuning.keeps_grain) job.model.lambda = job.model.intra_lambda = job.model.lambda / 2;
    if (plan.type != PictureType::kI) add_references(plan, parts, job);
    return job;
  }

  static PictureWriter writer(const Config& config, const Plan& plan, const PictureParts& /*parts*/,
                              const Job& /*job*/) {
    return std::bind_front(write_vop, std::cref(config), plan);
  }
};

constexpr NamedNumber kLetteredLevels[] = {{"3b", 31}, {"4a", 40}};

std::optional<Objection> objection(const Config& config) {
  if (config.depth > 8) return Objection{"output-depth", "is too deep for mpeg4, which has 8 bits: use h264"};
  if (config.lossless)
    return Objection{config.rate.qp ? "qp" : "crf", "asks for lossless coding, which mpeg4 lacks: use h264"};
  if (config.level != 0 && !is_level(config.profile, config.level)) {
    return Objection{"level",
                     "is not one of mpeg4's: use 1, 2, 3, 3b, 4 or 5, or with the simple profile 1, 2, 3, 4a, 5 or 6"};
  }
  if (const Rate& rate = config.rate; std::max(rate.qp.value_or(0), rate.min_qp) > kMaxQuantiser) {
    return Objection{rate.qp > rate.min_qp ? "qp" : "qpmin",
                     "is too high for mpeg4, where it is the quantiser: use 1 to 31"};
  }
  if (std::max(config.width, config.height) <= kMaxSide) return std::nullopt;
  return Objection{nullptr, formatted("the size {}x{} is too large for mpeg4: use at most {} a side", config.width,
                                      config.height, kMaxSide)};
}

// The tunes set some of H.264's tools.
void fit(Config& config, const Log& log) {
  fit_to_level(config, log);
  if (config.rate.max_qp >= kMaxQuantiser) config.rate.max_qp = kMaxQp;  // None.
  config.refs = 1;
  config.slices = std::min(config.slices, config.mb_height());
}

int reorder_depth(const Config& config) { return config.bframes > 0 ? 1 : 0; }

void add_filler(size_t bytes, size_t most, CodedPicture& picture) {
  if (bytes == 0 || most < kLeastFillerBytes) return;
  const std::vector<uint8_t> stuffing = filler(std::max(bytes, kLeastFillerBytes));
  picture.bytes.insert(picture.bytes.begin() + static_cast<ptrdiff_t>(picture.messages_offset), stuffing.begin(),
                       stuffing.end());
}

bool restate(const Config& from, const Config& to, std::span<uint8_t> bytes) {
  return from.level != to.level && replace_bytes(bytes, sequence_headers(from), sequence_headers(to), [](size_t) {});
}

}  // namespace

constinit const Codec kCodec{
    .name = "mpeg4",
    .id = WARPENC_CODEC_MPEG4,
    .apply_preset = apply_preset,
    .profiles = kProfiles,
    .keep_to_profile = keep_to_profile,
    .lettered_levels = kLetteredLevels,
    .is_level = [](int level) { return is_level(kSimple, level) || is_level(kAdvancedSimple, level); },
    .objection = objection,
    .fit = fit,
    .flat_groups = true,
    .rounds_qps = true,
    .always_bt601 = true,
    .scaled_qp_q8 = qp_q8_of,
    .sizes = {{kLeastIntraBits, 1, 0}, 1.3},
    .make_coder = ChainedCoder<Coding>::make,
    .headers = sequence_headers,
    .reorder_depth = reorder_depth,
    .levels = levels_from,
    .restate = restate,
    .add_filler = add_filler};

}  // namespace warpenc::mpeg4
