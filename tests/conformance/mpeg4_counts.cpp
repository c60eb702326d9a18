// Stands between MPEG-4's writers and their callers, and counts what passes.
#include <bit>

#include "cuda/kernels/core/portable.h"
#include "encoder/mpeg4/intra_predictor.h"
#include "encoder/mpeg4/slice_writer.h"
#include "tests/conformance/syntax_counts.h"
#include "tests/support/wrap.h"

namespace warpenc::mpeg4 {

using test::count;
using test::Syntax;
using Prediction = IntraMb(IntraPredictor*, int, int, int, const MbLevels&);

WARPENC_WRAP(decltype(write_slice), write_slice,
             "_ZN7warpenc5mpeg411write_sliceERKNS_6ConfigERKNS0_7VopPlanEPKhiRNS_9BitWriterE");
WARPENC_WRAP(decltype(write_levels), write_levels,
             "_ZN7warpenc5mpeg412write_levelsERKNS0_13ScannedLevelsEbRNS_9BitWriterE");
WARPENC_WRAP(Prediction, predict, "_ZN7warpenc5mpeg414IntraPredictor7predictEiiiRKSt5arrayINS0_13ScannedLevelsELm6EE");

namespace {

void count_macroblock(PictureType type, Mode mode, bool steers) {
  if (type == PictureType::kI) return count(Syntax::kTypeInIVop, steers);
  if (type == PictureType::kB)
    return count(Syntax::kTypeInBVop, static_cast<int>(mode) - static_cast<int>(Mode::kDirect));
  count(Syntax::kTypeInPVop, mode == Mode::kFourVectors ? 2 : 3 * (mode == Mode::kIntra) + steers);
}

// Has the event written on its own, and reads its first bits.
int escape_of(bool intra, bool last, int run, int16_t level) {
  const int16_t levels[] = {level, 1};
  thread_local BitWriter out;
  out.clear();
  real_write_levels({uint64_t{last ? 1U : 3U} << (run + intra), reinterpret_cast<const uint8_t*>(levels)}, intra, out);
  out.put_bits(0, 16);
  const int start = out.bytes()[0] << 1 | out.bytes()[1] >> 7;
  return start >> 2 != 0b0000011 ? 0 : greater(start & 3, 1);
}

}  // namespace

void wrapped_write_slice(const Config& config, const VopPlan& plan, const uint8_t* records, int slice, BitWriter& out) {
  real_write_slice(config, plan, records, slice, out);
  const auto first_mb = [&](int of) {
    return config.mb_width() * first_row_of_slice(of, config.slices, config.mb_height());
  };
  int quantiser = 0;
  for (int mb = first_mb(slice); mb < first_mb(slice + 1); ++mb) {
    const auto offset = load<uint32_t>(records + first_record_offset(mb));
    if (offset <= kPlainDirect) {
      count(plan.type == PictureType::kB ? Syntax::kTypeInBVop : Syntax::kTypeInPVop, offset == kPlainDirect ? 4 : 5);
      continue;
    }
    const auto record = load<MbRecord>(records + offset);
    count_macroblock(plan.type, record.mode, quantiser != 0 && quantiser != record.quantiser);
    quantiser = record.quantiser;
  }
}

void wrapped_write_levels(const ScannedLevels& block, bool intra, BitWriter& out) {
  real_write_levels(block, intra, out);
  const uint8_t* level = block.levels;
  int next = intra;
  for (uint64_t left = block.positions; left != 0; left &= left - 1, level += sizeof(int16_t)) {
    const int position = std::countr_zero(left);
    count(intra ? Syntax::kIntraEscape : Syntax::kInterEscape,
          escape_of(intra, std::has_single_bit(left), position - next, load<int16_t>(level)));
    next = position + 1;
  }
}

IntraMb wrapped_predict(IntraPredictor* predictor, int x, int row, int quantiser, const MbLevels& blocks) {
  const IntraMb mb = real_predict(predictor, x, row, quantiser, blocks);
  count(Syntax::kAcPrediction, mb.ac_predicted);
  return mb;
}

}  // namespace warpenc::mpeg4
