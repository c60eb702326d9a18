// The sequence and picture parameter sets (clauses 7.3.2.1 and 7.3.2.2), and what slice headers must know of them.
#pragma once

#include "encoder/base/bit_writer.h"
#include "encoder/config/config.h"

namespace warpenc::h264 {

// Fixed, so that streams coded at different qualities share a PPS and can be joined.
inline constexpr int kInitialQp = 26;

// The HRD signals its rate and size as multiples of these.
inline constexpr int kHrdRateUnit = 64;
inline constexpr int kHrdSizeUnit = 16;

// The length of a reference list where the slice header gives none.
int default_ref_count(const Config& config, int list);

// deblocking_filter_control_present_flag
bool has_deblocking_control(const Config& config);

// Each writes a whole RBSP.
void write_sps(const Config& config, BitWriter& out);
void write_pps(const Config& config, BitWriter& out);

}  // namespace warpenc::h264
