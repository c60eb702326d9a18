// H.264 as the rest of the encoder sees it.
#include "encoder/h264/codec.h"

#include <algorithm>
#include <iterator>

#include "encoder/coding/chained_coder.h"
#include "encoder/h264/access_unit.h"
#include "encoder/h264/group_planner.h"
#include "encoder/h264/hand_over.h"
#include "encoder/h264/level.h"
#include "encoder/h264/nal.h"
#include "encoder/h264/parameter_sets.h"
#include "encoder/h264/picture_job.h"
#include "encoder/h264/presets.h"
#include "encoder/h264/profile.h"
#include "encoder/h264/restate.h"
#include "encoder/h264/sei.h"
#include "encoder/h264/stages.h"

namespace warpenc::h264 {
namespace {

struct Coding {
  using Plan = PicturePlan;
  using Planner = GroupPlanner;
  using Job = FrameJob;
  using Stages = h264::Stages;
  static constexpr bool kPredictsFromPictures = false;
  static constexpr size_t kMbColocatedBytes = 1;
  static constexpr auto usual_bin_bytes = h264::usual_bin_bytes;
  static constexpr auto deliver_bins = h264::deliver_bins;

  static size_t most_mb_bytes(const Config& config) { return max_record_bytes(config.depth, config.lossless); }

  // Those in the next anchor's list, and one that only B-frames named.
  static int held_anchors(const Config& config) { return config.refs + 1; }

  // In decoding order.
  static std::vector<Plan> plan(Planner& planner, const Config& config, const Group& group) {
    std::vector<Plan> plans =
        group.type == AnchorType::kIdr
            ? std::vector{planner.plan_idr()}
            : planner.plan_group(group.length(), group.type == AnchorType::kI ? SliceType::kI : SliceType::kP);
    for (Plan& each : plans) {
      const FrameRequest& request = group.at(group.place_of(each.frame)).request;
      each.aspect = request.aspect;
      each.timecode = request.timecode;
      if (config.timecodes && config.hrd == Hrd::kNone) each.messages.push_back(picture_timing(config, each.timecode));
      if (group.starts_wave) each.messages.push_back(recovery_point(config.wave_frames() - 1));
      each.keyframe |= group.starts_wave;
      std::ranges::copy(request.sei, std::back_inserter(each.messages));
    }
    return plans;
  }

  static Job job(const Config& config, const Plan& plan, const PictureParts& parts) {
    return picture_job(config, plan, parts);
  }

  static PictureWriter writer(const Config& config, const Plan& plan, const PictureParts& parts, const Job& job) {
    SliceChoices choices;
    choices.slices = job.slices;
    if (config.lossless) choices.cabac_init_idc = 2;  // At QP 0, the others start far from the odds of noise.
    if (job.weighted) {
      choices.weights.resize(plan.refs[0].size());
      std::ranges::copy(job.weights.scale, choices.weights[0].scale);
      std::ranges::copy(job.weights.offset, choices.weights[0].offset);
    }
    return [&config, plan, choices, slicing = parts.slicing](const uint8_t* records, const SliceLoop& loop,
                                                             CodedPicture& coded) mutable {
      choices.qp = slice_qp(load<PictureRecord>(records).qp_sum, config.mb_width() * config.mb_height());
      AccessUnit unit = write_access_unit(config, plan, choices, records, loop, slicing);
      coded.bytes = std::move(unit.bytes);
      coded.messages_offset = unit.messages_offset;
      coded.timecode = plan.timecode;
      coded.disposable = !plan.marked_as_reference;
    };
  }
};

// A profile turns off other tools, but it may not quietly take away depth or exactness.
std::optional<Objection> objection(const Config& config) {
  if (!config.profile_is_chosen || config.profile >= lowest_profile(config)) return std::nullopt;
  return Objection{"profile", config.lossless ? "has no lossless coding: use high444, or leave it unset"
                                              : "has only 8 bits: use high10, or leave it unset"};
}

void fit(Config& config, const Log& log) {
  if (config.lossless) suit_to_lossless(config);
  // Few players take the profiles above High, so as in x264 a stream has one only if it needs it.
  const int least = config.profile_is_chosen ? std::min<int>(config.profile, kHigh) : kBaseline;
  config.profile = std::max<int>(least, lowest_profile(config));
  fit_to_level(config, log);
}

void add_delays(const Config& config, const PictureDelays& delays, CodedPicture& picture) {
  std::vector<uint8_t> messages;
  if (picture.keyframe) append_sei(buffering_period(delays.initial, delays.spare), messages);
  append_sei(picture_timing(config, picture.timecode, delays.removal, delays.output), messages);
  picture.bytes.insert(picture.bytes.begin() + static_cast<ptrdiff_t>(picture.messages_offset), messages.begin(),
                       messages.end());
}

constexpr HrdSyntax kHrd{kHrdRateUnit, kHrdSizeUnit, add_delays};

void add_filler(size_t bytes, size_t /*most*/, CodedPicture& picture) { append_filler(bytes, picture.bytes); }

}  // namespace

constinit const Codec kCodec{.name = "h264",
                             .id = WARPENC_CODEC_H264,
                             .apply_preset = apply_preset,
                             .profiles = kProfiles,
                             .keep_to_profile = keep_to_profile,
                             .is_level = is_level,
                             .objection = objection,
                             .fit = fit,
                             .scaled_qp_q8 = [](int qp) { return 256 * qp; },
                             .sizes = {{}, 1},
                             .make_coder = ChainedCoder<Coding>::make,
                             .headers = parameter_sets,
                             .reorder_depth = reorder_depth,
                             .levels = levels_from,
                             .restate = restate,
                             .add_filler = add_filler,
                             .hrd = &kHrd,
                             .is_encoders_sei = is_encoders_sei};

}  // namespace warpenc::h264
