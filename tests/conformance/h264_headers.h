// Reads what the level's limits depend on from a stream's own bytes (clause 7.3). It shares nothing with the encoder.
#pragma once

#include <cstdint>
#include <vector>

namespace warpenc::test {

using NalUnit = std::vector<uint8_t>;  // Without its start code and emulation prevention.

struct SequenceHeader {
  int profile = 0;
  int level = 0;
  int depth = 8;
  bool bypass = false;
  int frame_num_bits = 0;
  int poc_bits = 0;
  int max_refs = 0;
  int mb_width = 0;
  int mb_height = 0;
  bool direct_8x8_inference = false;
  double fps = 0;
  bool fixed_rate = false;
  int reorder_depth = 0;
  int buffer_frames = 0;

  // From the PPS.
  int list_0_refs = 0;
  bool weighted_p = false;
};

struct SliceHeader {
  int first_mb = 0;
  bool idr = false;
  bool reference = false;
  int frame_num = 0;
  bool adaptive_marking = false;
  std::vector<int> released;  // Each as its distance in frame_num.
  int64_t bits_after = 0;     // What is left of the unit: a few fields, the macroblocks and the trailing bits.
};

// These throw std::runtime_error on syntax that they do not know.
void read_sps(const NalUnit& unit, SequenceHeader& header);
void read_pps(const NalUnit& unit, SequenceHeader& header);
SliceHeader read_slice_header(const NalUnit& unit, const SequenceHeader& sequence);

}  // namespace warpenc::test
