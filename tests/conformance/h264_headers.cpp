#include "tests/conformance/h264_headers.h"

#include <stdexcept>
#include <string>

namespace warpenc::test {
namespace {

class Reader {
 public:
  explicit Reader(const NalUnit& unit) : unit_(unit) {}

  uint32_t bits(int count) {
    uint32_t value = 0;
    for (int i = 0; i < count; ++i, ++position_)
      value = 2 * value + (unit_.at(position_ / 8) >> (7 - position_ % 8) & 1);
    return value;
  }
  bool flag() { return bits(1) != 0; }
  int code() {
    int zeros = 0;
    while (!flag()) ++zeros;
    return static_cast<int>((1U << zeros) - 1 + bits(zeros));
  }
  void skip_codes(int count) {
    for (int i = 0; i < count; ++i) code();
  }
  [[nodiscard]] size_t position() const { return position_; }

 private:
  const NalUnit& unit_;
  size_t position_ = 8;
};

void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("the checker does not know this " + what);
}

bool skip_hrd(Reader& in) {
  if (!in.flag()) return false;
  require(in.code() == 0, "cpb_cnt_minus1");
  in.bits(8);
  in.skip_codes(2);
  in.bits(21);
  return true;
}

void read_vui(Reader& in, SequenceHeader& header) {
  if (in.flag() && in.bits(8) == 255) in.bits(32);      // Aspect
  if (in.flag()) in.flag();                             // Overscan
  if (in.flag() && (in.bits(5) & 1) != 0) in.bits(24);  // Colour
  if (in.flag()) in.skip_codes(2);                      // Chroma location
  require(in.flag(), "lack of timing");
  const double tick = in.bits(32);
  header.fps = in.bits(32) / tick / 2;
  header.fixed_rate = in.flag();
  const bool nal_hrd = skip_hrd(in);
  if (skip_hrd(in) || nal_hrd) in.flag();
  in.flag();
  require(in.flag(), "lack of a bitstream restriction");
  in.flag();
  in.skip_codes(4);
  header.reorder_depth = in.code();
  header.buffer_frames = in.code();
}

void skip_list_modification(Reader& in) {
  if (!in.flag()) return;
  while (in.code() != 3) in.code();
}

void skip_weights(Reader& in, int refs) {
  in.skip_codes(2);
  for (int ref = 0; ref < refs; ++ref) {
    if (in.flag()) in.skip_codes(2);
    if (in.flag()) in.skip_codes(4);
  }
}

void read_marking(Reader& in, SliceHeader& slice) {
  if (slice.idr) return require((in.bits(2) & 1) == 0, "long-term reference");
  slice.adaptive_marking = in.flag();
  if (!slice.adaptive_marking) return;
  for (int operation = in.code(); operation != 0; operation = in.code()) {
    require(operation == 1, "memory_management_control_operation");
    slice.released.push_back(in.code() + 1);
  }
}

}  // namespace

void read_sps(const NalUnit& unit, SequenceHeader& header) {
  Reader in(unit);
  header.profile = static_cast<int>(in.bits(16) >> 8);
  header.level = static_cast<int>(in.bits(8));
  in.code();
  if (header.profile >= 100) {
    require(in.code() == 1, "chroma format");
    header.depth = 8 + in.code();
    require(8 + in.code() == header.depth, "depth of chroma");
    header.bypass = in.flag();
    require(!in.flag(), "scaling matrix");
  }
  header.frame_num_bits = in.code() + 4;
  const int poc_type = in.code();
  require(poc_type != 1, "pic_order_cnt_type");
  header.poc_bits = poc_type == 0 ? in.code() + 4 : 0;
  header.max_refs = in.code();
  in.flag();
  header.mb_width = in.code() + 1;
  header.mb_height = in.code() + 1;
  require(in.flag(), "interlacing");
  header.direct_8x8_inference = in.flag();
  if (in.flag()) in.skip_codes(4);  // Cropping
  require(in.flag(), "lack of a VUI");
  read_vui(in, header);
}

void read_pps(const NalUnit& unit, SequenceHeader& header) {
  Reader in(unit);
  in.skip_codes(2);
  require((in.bits(2) & 1) == 0 && in.code() == 0, "field order or slice group");
  header.list_0_refs = in.code() + 1;
  in.code();
  header.weighted_p = in.flag();
  require(in.bits(2) != 1, "weighted_bipred_idc");
}

SliceHeader read_slice_header(const NalUnit& unit, const SequenceHeader& sequence) {
  Reader in(unit);
  SliceHeader slice;
  slice.idr = (unit.at(0) & 31) == 5;
  slice.reference = unit[0] >> 5 != 0;
  slice.first_mb = in.code();
  const int type = in.code() % 5;
  const int lists = type == 2 ? 0 : type + 1;
  in.code();
  slice.frame_num = static_cast<int>(in.bits(sequence.frame_num_bits));
  if (slice.idr) in.code();
  in.bits(sequence.poc_bits + (lists == 2));
  int refs = sequence.list_0_refs;
  if (lists > 0 && in.flag()) {
    refs = in.code() + 1;
    in.skip_codes(lists - 1);
  }
  for (int list = 0; list < lists; ++list) skip_list_modification(in);
  if (lists == 1 && sequence.weighted_p) skip_weights(in, refs);
  if (slice.reference) read_marking(in, slice);
  size_t size = unit.size();
  while (unit[size - 1] == 0) --size;  // cabac_zero_word
  slice.bits_after = static_cast<int64_t>(8 * size - in.position());
  return slice;
}

}  // namespace warpenc::test
