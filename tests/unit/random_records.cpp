#include "tests/unit/random_records.h"

#include <algorithm>
#include <cstring>

namespace warpenc::test {
namespace {

using h264::MbType;
using h264::SliceType;

bool is_intra_nxn(MbType type) { return type == MbType::kIntra4x4 || type == MbType::kIntra8x8; }

// Of either sign, and with each number of digits about equally often.
int16_t random_value(int largest, Random& random) {
  const int limit = std::min(largest, 1 << random.between(0, 15));
  const int magnitude = random.one_in(16) ? limit : random.between(1, limit);
  return static_cast<int16_t>(random.one_in(2) ? magnitude : -magnitude);
}

MbType random_type(const h264::SliceDataParams& params, Random& random) {
  if (params.type == SliceType::kI || random.one_in(4)) {
    if (random.one_in(10)) return MbType::kPcm;
    const MbType nxn = params.transform_8x8 && random.one_in(2) ? MbType::kIntra8x8 : MbType::kIntra4x4;
    return random.one_in(3) ? MbType::kIntra16x16 : nxn;
  }
  if (params.type == SliceType::kB && random.one_in(6)) return MbType::kDirect;
  return random.pick({MbType::kInter16x16, MbType::kInter16x8, MbType::kInter8x16, MbType::kInter8x8});
}

// On the picture's left and top edge all modes are DC, which alone needs no neighbour and is the predicted one there.
void draw_intra_modes(bool on_edge, LooseMacroblock& mb, Random& random) {
  constexpr int kLumaDcMode = 2;
  if (mb.head.type == MbType::kIntra16x16) mb.head.luma_mode = on_edge ? kLumaDcMode : random.between(0, 3);
  mb.head.chroma_mode = on_edge ? 0 : random.between(0, 3);
  for (int8_t& mode : mb.intra.coded_mode) mode = on_edge || random.one_in(3) ? -1 : random.between(0, 7);
}

void draw_motion(const h264::SliceDataParams& params, LooseMacroblock& mb, Random& random) {
  constexpr int kOwners[4][4] = {{0, 0, 0, 0}, {0, 0, 2, 2}, {0, 1, 0, 1}, {0, 1, 2, 3}};
  const int* owners = kOwners[static_cast<int>(mb.head.type) - static_cast<int>(MbType::kInter16x16)];
  const int largest = random.pick({2, 20, 20, 200, 32767});
  h264::InterRecord drawn{};
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    const int lists = params.type == SliceType::kP ? 1 : random.between(mb.head.type == MbType::kInter8x8 ? 0 : 1, 3);
    for (int list = 0; list < 2; ++list) {
      const bool used = (lists >> list & 1) != 0;
      drawn.ref[list][quadrant] = used ? random.between(0, params.ref_count[list] - 1) : -1;
      for (int16_t& mvd : drawn.mvd[list][quadrant])
        mvd = used && !random.one_in(4) ? random_value(largest, random) : 0;
      mb.inter.ref[list][quadrant] = drawn.ref[list][owners[quadrant]];
      std::ranges::copy(drawn.mvd[list][owners[quadrant]], mb.inter.mvd[list][quadrant]);
    }
  }
}

// Any count of levels, in any stretch of the block, so that all run and count codes come up.
void draw_group(int first, int end, int max_level, int16_t* levels, Random& random) {
  const int largest = std::min(max_level, random.pick({1, 2, 2, 5, 40, 32767}));
  const int density = random.between(1, 16);
  const int stop = random.one_in(2) ? end : random.between(first + 1, end);
  for (int i = first; i < stop; ++i) {
    if (random.between(1, 16) <= density) levels[i] = random_value(largest, random);
  }
}

void draw_levels(int max_level, LooseMacroblock& mb, Random& random) {
  if (random.one_in(6)) return;
  const bool dc_apart = mb.head.type == MbType::kIntra16x16;
  const int rarity = random.pick({1, 2, 4, 16});
  const auto draw = [&](int group, int first, int end) {
    if (random.one_in(rarity)) draw_group(first, end, max_level, mb.levels[group], random);
  };
  const int quadrants = random.between(0, 15) | random.pick({0, 0, 15});
  for (int group = 0; group < 16; ++group) {
    if ((quadrants >> (group / 4) & 1) != 0) draw(group, dc_apart ? 1 : 0, 16);
  }
  if (random.one_in(2)) {
    for (int group = h264::kChromaAcGroup; group < h264::kChromaDcGroup; ++group) draw(group, 1, 16);
  }
  for (int group = h264::kChromaDcGroup; group < h264::kLumaDcGroup; ++group) draw(group, 0, 4);
  if (dc_apart) draw(h264::kLumaDcGroup, 0, 16);
}

LooseMacroblock random_macroblock(const h264::SliceDataParams& params, const RecordLimits& limits, bool on_edge,
                                  Random& random) {
  LooseMacroblock mb;
  const MbType type = mb.head.type = random_type(params, random);
  mb.head.qp = random.one_in(2) ? params.qp : random.between(limits.min_qp, limits.max_qp);
  if (type == MbType::kPcm) {
    for (uint8_t& sample : mb.samples) sample = random.between(0, 255);
    return mb;
  }
  if (type < MbType::kPcm) draw_intra_modes(on_edge, mb, random);
  if (type > MbType::kDirect) draw_motion(params, mb, random);
  mb.head.transform_8x8 = type < MbType::kPcm ? type == MbType::kIntra8x8 : params.transform_8x8 && random.one_in(2);
  draw_levels(limits.max_level, mb, random);
  settle_pattern(mb);
  return mb;
}

template <class T>
void append(const T& value, std::vector<uint8_t>& bytes) {
  bytes.resize(bytes.size() + sizeof(T));
  std::memcpy(&bytes[bytes.size() - sizeof(T)], &value, sizeof(T));
}

uint16_t positions_of(const int16_t (&levels)[16]) {
  uint16_t positions = 0;
  for (int i = 0; i < 16; ++i) {
    if (levels[i] != 0) positions |= 1 << i;
  }
  return positions;
}

void append_record(const LooseMacroblock& mb, std::vector<uint8_t>& bytes) {
  append(mb.head, bytes);
  if (mb.head.type == MbType::kPcm) append(mb.samples, bytes);
  if (is_intra_nxn(mb.head.type)) append(mb.intra, bytes);
  if (mb.head.type >= MbType::kDirect) append(mb.inter, bytes);
  std::vector<uint8_t> small;
  std::vector<uint8_t> large;
  for (int turn = 0; turn < h264::kLevelGroups; ++turn) {
    const auto& group = mb.levels[h264::group_at_turn(turn)];
    if (positions_of(group) != 0) append(positions_of(group), bytes);
    for (const int16_t level : group) {
      const bool fits = std::abs(level) < -h264::kLargeLevel;
      if (level != 0) append(static_cast<int8_t>(fits ? level : h264::kLargeLevel), small);
      if (!fits) append(level, large);
    }
  }
  bytes.insert(bytes.end(), small.begin(), small.end());
  bytes.insert(bytes.end(), large.begin(), large.end());
  bytes.resize((bytes.size() + 3) / 4 * 4);
}

}  // namespace

LoosePicture random_picture(const h264::SliceDataParams& params, const RecordLimits& limits, Random& random) {
  const int skip_percent = params.type == SliceType::kI ? 0 : random.pick({0, 10, 30, 30, 60, 95, 100});
  LoosePicture picture(params.mb_width * params.mb_height);
  for (int i = 0; i < std::ssize(picture); ++i) {
    const bool on_edge = i < params.mb_width || i % params.mb_width == 0;
    if (random.between(1, 100) > skip_percent) picture[i] = random_macroblock(params, limits, on_edge, random);
  }
  return picture;
}

void settle_pattern(LooseMacroblock& mb) {
  uint32_t groups = 0;
  for (int group = 0; group < h264::kLevelGroups; ++group) {
    if (positions_of(mb.levels[group]) != 0) groups |= 1U << group;
  }
  int luma = 0;
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    if ((groups >> (4 * quadrant) & 15) != 0) luma |= mb.head.type == MbType::kIntra16x16 ? 15 : 1 << quadrant;
  }
  const int chroma = (groups >> h264::kChromaAcGroup & 255) != 0 ? 2
                     : (groups >> h264::kChromaDcGroup & 3) != 0 ? 1
                                                                 : 0;
  mb.head.coded_groups = groups;
  mb.head.cbp = luma | chroma << 4;
  if (luma == 0 && !is_intra_nxn(mb.head.type)) mb.head.transform_8x8 = 0;
}

std::vector<uint8_t> pack_records(const LoosePicture& picture) {
  std::vector<uint8_t> bytes(sizeof(PictureRecord) + sizeof(uint32_t) * picture.size());
  for (size_t i = picture.size(); i-- > 0;) {
    if (!picture[i]) continue;
    const auto offset = static_cast<uint32_t>(bytes.size());
    std::memcpy(&bytes[sizeof(PictureRecord) + sizeof(offset) * i], &offset, sizeof(offset));
    append_record(*picture[i], bytes);
  }
  PictureRecord head{};
  head.size = static_cast<uint32_t>(bytes.size());
  std::memcpy(bytes.data(), &head, sizeof(head));
  return {bytes.begin(), bytes.end()};  // With no spare capacity, so that a sanitizer sees reads past the end.
}

}  // namespace warpenc::test
