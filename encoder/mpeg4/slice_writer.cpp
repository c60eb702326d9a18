#include "encoder/mpeg4/slice_writer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "cuda/kernels/mpeg4/vectors.h"
#include "encoder/mpeg4/headers.h"
#include "encoder/mpeg4/intra_predictor.h"

namespace warpenc::mpeg4 {
namespace {

struct Macroblock : MbRecord {
  Mv vectors[4];
  MbLevels blocks;
};

uint32_t offset_of(const uint8_t* records, int mb) { return load<uint32_t>(records + first_record_offset(mb)); }

Macroblock read_macroblock(const uint8_t* at) {
  Macroblock mb{load<MbRecord>(at), {}, {}};
  at += sizeof(MbRecord);
  for (int i = 0; i < vector_count(mb.mode); ++i, at += sizeof(Mv)) mb.vectors[i] = load<Mv>(at);
  for (int block = 0; block < kBlocks && mb.pattern != 0; ++block) {
    if ((mb.pattern & block_bit(block)) == 0) continue;
    mb.blocks[block] = {load<uint64_t>(at), at + sizeof(uint64_t)};
    at += block_record_bytes(std::popcount(mb.blocks[block].positions));
  }
  return mb;
}

class MacroblockWriter {
 public:
  MacroblockWriter(const Config& config, PictureType type, const SliceStart& start, BitWriter& out)
      : type_(type),
        shift_(config.quarter_sample ? 0 : 1),
        codings_{{start.vector_codes[0], shift_}, {start.vector_codes[1], shift_}},
        quantiser_(start.quantiser),
        intra_(type == PictureType::kB ? 0 : config.mb_width()),
        above_(2 * config.mb_width() + 1),
        out_(out) {}

  void start_row(int row) {
    row_ = row;
    carried_[0] = carried_[1] = {};
  }

  void write_without_record(int x, uint32_t offset) {
    if (type_ == PictureType::kB) {
      if (offset == kPlainDirect) out_.put_flag(true);  // modb
      return;
    }
    out_.put_flag(true);  // not_coded
    constexpr Mv kNone[4] = {};
    keep_vectors(x, kNone);
  }

  void write(int x, Macroblock& mb) {
    if (type_ == PictureType::kP) out_.put_flag(false);  // not_coded
    if (mb.mode == Mode::kIntra) {
      write_intra(x, mb);
    } else {
      type_ == PictureType::kP ? write_predicted(x, mb) : write_bipredicted(mb);
      for (const ScannedLevels& block : mb.blocks) {
        if (block.positions != 0) write_levels(block, false, out_);
      }
    }
    if (type_ == PictureType::kP) keep_vectors(x, mb.vectors);
  }

 private:
  void put(Vlc code) { out_.put_bits(code.value, code.length); }

  void put_vector(const VectorCoding& coding, Mv vector, Mv predictor) {
    for (const int difference :
         {coding.difference(vector.x(), predictor.x()), coding.difference(vector.y(), predictor.y())}) {
      const Vlc code = kVectorCodes[coding.index_of(difference)];
      const int more = difference == 0 ? 0 : coding.code;
      const uint32_t rest =
          (difference < 0) << (coding.code - 1) | ((magnitude(difference) - 1) & bits_below(coding.code - 1));
      out_.put_bits(code.value << more | (rest & bits_below(more)), code.length + more);
    }
  }

  void put_quantiser(int quantiser) {
    const int change = quantiser - std::exchange(quantiser_, quantiser);
    if (change != 0) out_.put_bits(change < 0 ? -change - 1 : change + 1, 2);  // dquant
  }

  // The row above is needed only from this column on, so one row of vectors serves.
  void keep_vectors(int x, const Mv* own) {
    carried_[0] = own[1];
    carried_[1] = own[3];
    std::copy_n(own + 2, 2, &above_[2 * x]);
  }

  void write_intra(int x, const Macroblock& mb) {
    const IntraMb intra = intra_.predict(x, row_, mb.quantiser, mb.blocks);
    const int steers = mb.quantiser != quantiser_;
    int pattern = 0;
    for (const ScannedLevels& block : intra.ac) pattern = 2 * pattern + (block.positions != 0);
    put(type_ == PictureType::kI ? kIntraTypes[steers][pattern & 3] : kInterTypes[1 + 2 * steers][pattern & 3]);
    out_.put_flag(intra.ac_predicted);
    put(kLumaPatterns[pattern >> 2]);
    put_quantiser(mb.quantiser);
    for (int block = 0; block < kBlocks; ++block) {
      write_dc(intra.dc_differences[block], block < 4, out_);
      write_levels(intra.ac[block], true, out_);
    }
  }

  void write_predicted(int x, Macroblock& mb) {
    const int count = vector_count(mb.mode);
    put(kInterTypes[count == 4 ? kFourVectorsType : 2 * (mb.quantiser != quantiser_)][mb.pattern & 3]);
    put(kLumaPatterns[15 - (mb.pattern >> 2)]);
    put_quantiser(mb.quantiser);
    const Mv* above = &above_[2 * x];
    const Around around{{carried_[0], carried_[1]}, {above[0], above[1]}, above[2], row_ > 0};
    for (int i = 0; i < count; ++i) put_vector(codings_[0], mb.vectors[i], predicted_vector(around, mb.vectors, i));
    std::fill(mb.vectors + count, mb.vectors + 4, mb.vectors[0]);
  }

  void write_bipredicted(const Macroblock& mb) {
    out_.put_bits(mb.pattern == 0, 2);                                                  // modb
    out_.put_bits(1, 1 + static_cast<int>(mb.mode) - static_cast<int>(Mode::kDirect));  // mb_type
    if (mb.pattern != 0) out_.put_bits(mb.pattern, kBlocks);
    if (mb.mode == Mode::kDirect) return put_vector({1, shift_}, mb.vectors[0], {});
    if (mb.pattern != 0) out_.put_flag(false);  // dbquant
    for (int i = 0; i < vector_count(mb.mode); ++i) {
      const int list = mb.mode == Mode::kBackward ? 1 : i;
      put_vector(codings_[list], mb.vectors[i], std::exchange(carried_[list], mb.vectors[i]));
    }
  }

  PictureType type_;
  int shift_;
  VectorCoding codings_[2];
  int quantiser_;
  int row_ = 0;
  IntraPredictor intra_;
  Mv carried_[2] = {};  // The left quadrants in a P-VOP. In a B-VOP, the last vector of each list.
  std::vector<Mv> above_;
  BitWriter& out_;
};

// That of its first macroblock that has one.
int starting_quantiser(const uint8_t* records, int first_mb, int end_mb, int mbs) {
  for (int mb = first_mb; mb < end_mb; ++mb) {
    if (offset_of(records, mb) > kPlainDirect) return load<MbRecord>(records + offset_of(records, mb)).quantiser;
  }
  return static_cast<int>(load<PictureRecord>(records).qp_sum / mbs);
}

}  // namespace

void write_slice(const Config& config, const VopPlan& plan, const uint8_t* records, int slice, BitWriter& out) {
  const int width = config.mb_width();
  const int first_row = first_row_of_slice(slice, config.slices, config.mb_height());
  const int end_row = first_row_of_slice(slice + 1, config.slices, config.mb_height());
  const auto picture = load<PictureRecord>(records);
  const SliceStart start{first_row * width,
                         starting_quantiser(records, first_row * width, end_row * width, width * config.mb_height()),
                         {picture.vector_codes[0], picture.vector_codes[1]}};
  write_slice_header(config, plan, start, out);
  MacroblockWriter writer(config, plan.type, start, out);
  for (int row = first_row; row < end_row; ++row) {
    writer.start_row(row - first_row);
    for (int x = 0; x < width; ++x) {
      if (const uint32_t offset = offset_of(records, row * width + x); offset <= kPlainDirect) {
        writer.write_without_record(x, offset);
      } else {
        Macroblock mb = read_macroblock(records + offset);
        writer.write(x, mb);
      }
    }
  }
  write_stuffing(out);
}

}  // namespace warpenc::mpeg4
