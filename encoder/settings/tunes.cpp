#include "encoder/settings/tunes.h"

#include <algorithm>
#include <utility>

#include "encoder/settings/value.h"

namespace warpenc::settings {
namespace {

using Tune = void (*)(Config& config);

constexpr int tenths_q8(int tenths) { return (tenths * 256 + 5) / 10; }

// Leaves the switch alone, so that "fastdecode" holds wherever it stands in the list.
void set_deblock_strength(Config& config, int offset) { config.deblock_alpha = config.deblock_beta = offset; }

void film(Config& config) {
  config.psy_rd_q8 = tenths_q8(15);
  config.psy_trellis_q8 = 38;
}

// Flat areas have no detail for deblocking to lose, and drawings come back some frames later.
void animation(Config& config) {
  set_deblock_strength(config, 1);
  config.aq_strength_q8 = tenths_q8(6);
  config.psy_rd_q8 = tenths_q8(4);
  config.refs = std::min(2 * config.refs, kMaxRefs);
}

void grain(Config& config) {
  set_deblock_strength(config, -2);
  config.aq_strength_q8 = tenths_q8(5);
  config.psy_rd_q8 = tenths_q8(15);
  config.psy_trellis_q8 = 64;
  config.temporal_filter = false;
  // Small levels are kept, and B-frames stay near their anchors in quality, or the grain would come and go.
  Tuning& tuning = config.tuning;
  tuning.keeps_grain = true;
  tuning.propagate_strength /= 2;
  tuning.propagated_crf -= 960;  // About what the lost half took off the QP.
  tuning.b_offset = tuning.leaf_offset = 0;
}

void still_image(Config& config) {
  set_deblock_strength(config, -3);
  config.aq_strength_q8 = tenths_q8(12);
  config.psy_rd_q8 = tenths_q8(20);
  config.psy_trellis_q8 = tenths_q8(7);
}

// A metric gives nothing for texture that is out of place.
void weigh_errors_alone(Config& config) { config.psy_rd_q8 = 0; }

void psnr(Config& config) {
  weigh_errors_alone(config);
  config.aq_strength_q8 = 0;
  config.chroma_qp_offset = -2;
  set_deblock_strength(config, 0);
}

// SSIM sees only luma, and its constants make it blind to the faintest texture.
void ssim(Config& config) {
  weigh_errors_alone(config);
  config.tuning.aq_share = 64;
  config.tuning.energy_floor = 3000;
  config.tuning.typical_energy = 4000;
  config.tuning.b_offset += 160;
  config.tuning.leaf_offset += 256;
}

void fast_decode(Config& config) {
  config.cabac = false;
  config.deblock = false;
  config.weighted_p = false;
  config.weighted_b = false;
}

// Each of these tools waits for later frames.
void zero_latency(Config& config) {
  config.zero_latency = true;
  config.slice_mbs = 480;
  config.band = 32;
  config.bframes = 0;
  config.lookahead = 0;
  config.propagate = false;
  config.temporal_filter = false;
}

}  // namespace

void apply_tunes(std::string_view text, Config& config) {
  if (equal_ignoring_case(text, "none")) return;
  bool has_look = false;
  for (bool more = true; more;) {
    const auto parts = split(text, ",+");
    const std::string_view name = parts ? parts->first : text;
    if (const auto use = find_name<Tune>(name, {{"fastdecode", fast_decode}, {"zerolatency", zero_latency}})) {
      (*use)(config);
    } else {
      const Tune look = read_name<Tune>(name, {{"film", film},
                                               {"animation", animation},
                                               {"grain", grain},
                                               {"stillimage", still_image},
                                               {"psnr", psnr},
                                               {"ssim", ssim}});
      if (std::exchange(has_look, true)) throw BadValue("names more than one kind of picture or metric");
      look(config);
    }
    more = parts.has_value();
    if (parts) text = parts->second;
  }
}

}  // namespace warpenc::settings
