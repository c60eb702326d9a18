// The samples and modes around an intra macroblock. Those of intra neighbours come by mail, a quadrant at a time, so a
// macroblock starts when the one to its left is half done. That halves the time of a wavefront.
#pragma once

#include "cuda/kernels/h264/intra_prediction.h"

namespace warpenc::h264 {

struct IntraCoding {
  MbPixels pixels;
  IntraModes modes;
  Coefficients levels;
};

// Four samples in a line, or two modes. A lane looks after each.
struct alignas(16) BorderPart {
  uint8_t neighbour;  // As earlier_neighbour counts them.
  uint8_t slot;       // Of that one's mail.
  bool modes;
  uint8_t plane;
  int8_t x;  // Where it starts, from the macroblock's corner.
  int8_t y;
  uint8_t canvas_step;  // The rest is in bytes.
  uint8_t own_step;
  uint16_t on_canvas;
  uint16_t own;  // Where an IntraCoding has what goes into this slot.
};

// The parts, and the slots too, are: eight words of the top row (luma, Cb, Cr), as many of the left column, and the
// halves of the modes above and to the left. Then come the parts of the three corners, and of the top right.
inline constexpr int kLeftParts = 8;
inline constexpr int kModeParts = 16;
inline constexpr int kCornerParts = 20;
inline constexpr int kTopRightParts = 23;
inline constexpr int kBorderParts = 25;
static_assert(kCornerParts <= Wavefront::kSlots);

struct BorderTable {
  BorderPart parts[kBorderParts];
};

constexpr BorderTable make_border_table() {
  BorderTable table{};
  const auto samples = [&](int part, int neighbour, int slot, int plane, int x, int y) {
    const bool column = neighbour == 0;
    const int mask = plane == 0 ? 3 : 1;
    const int block = (plane == 0 ? 0 : 12 + 4 * plane) + block_at((x >> 2) & mask, (y >> 2) & mask);
    BorderPart& out = table.parts[part];
    out.neighbour = neighbour;
    out.slot = slot;
    out.plane = plane;
    out.x = static_cast<int8_t>(x);
    out.y = static_cast<int8_t>(y);
    out.canvas_step = sizeof(Sample) * (column ? Canvas::kPitch : 1);
    out.own_step = sizeof(Sample) * (column ? 4 : 1);
    out.on_canvas = sizeof(Sample) * Canvas::offset(plane, x, y);
    out.own = sizeof(Block4) * block + sizeof(Sample) * (column ? 3 : 12);
  };
  for (int word = 0; word < 8; ++word) {
    const int plane = word < 4 ? 0 : word / 2 - 1;
    const int along = 4 * (word < 4 ? word : word % 2);
    samples(word, 2, word, plane, along, -1);
    samples(kLeftParts + word, 0, kLeftParts + word, plane, -1, along);
    if (word < 3) samples(kCornerParts + word, 1, 3 + 2 * word, word, -4, -1);
    if (word < 2) samples(kTopRightParts + word, 3, word, 0, 16 + along, -1);
  }
  for (int i = 0; i < 4; ++i) {
    const bool top = i < 2;
    const int along = 2 * (i % 2);
    BorderPart& out = table.parts[kModeParts + i];
    out.neighbour = top ? 2 : 0;
    out.slot = kModeParts + i;
    out.modes = true;
    out.canvas_step = top ? 1 : 8;
    out.own_step = top ? 1 : 2;
    out.on_canvas = offsetof(Canvas, modes) + (1 + along) * out.canvas_step;
    out.own = offsetof(IntraCoding, modes) + (top ? block_at(along, 3) : block_at(3, along));
  }
  return table;
}

WARPENC_TABLE BorderTable kBorder = make_border_table();

// Sets of parts.
inline constexpr uint32_t kWholeLumaBorder =
    lanes_from(0, 4) | lanes_from(kLeftParts, kLeftParts + 4) | 1U << kCornerParts;
inline constexpr uint32_t kWholeBorder = bits_below(kBorderParts);

// What a quadrant needs beyond what those before it did.
constexpr uint32_t border_of_quadrant(int quadrant) {
  constexpr uint32_t kLowerLeft = 3U << (kLeftParts + 2) | 1U << (kModeParts + 3);
  constexpr uint32_t kFirst = (kWholeLumaBorder | 15U << kModeParts) & ~kLowerLeft;
  return quadrant == 0 ? kFirst : quadrant == 1 ? 3U << kTopRightParts : quadrant == 2 ? kLowerLeft : 0;
}

// The slots that can be sent once it is coded.
constexpr uint32_t slots_of_quadrant(int quadrant) {
  const uint32_t bottom = 3U << 2 * (quadrant & 1) | 1U << (kModeParts + (quadrant & 1));
  const uint32_t right = 3U << (kLeftParts + (quadrant & 2)) | 1U << (kModeParts + 2 + quadrant / 2);
  return (quadrant >= 2 ? bottom : 0) | (quadrant % 2 == 1 ? right : 0);
}

WARPENC_FN void put_on_canvas(const BorderPart& part, Row4 word, Canvas& canvas) {
  uint8_t* at = reinterpret_cast<uint8_t*>(&canvas) + part.on_canvas;
  WARPENC_UNROLL
  for (int i = 0; i < 4; ++i) {
    if (kDepth > 8 && !part.modes) {
      store(at + i * part.canvas_step, static_cast<Sample>(sample_of(word, i)));
    } else if (i < 2 || !part.modes) {
      at[i * part.canvas_step] = static_cast<uint8_t>(sample_of(word, i));
    }
  }
}

// Takes the border from a picture, as if no neighbour had intra modes. is_left_out(macroblock) names those to leave.
WARPENC_FN void load_border(auto& team, const FrameJob& job, const MbPlace& mb, const Sample* picture,
                            const auto& is_left_out, Canvas& canvas) {
  team.each(kBorderParts, [&](int lane) {
    const BorderPart part = kBorder.parts[lane];
    const int neighbour = earlier_neighbour(job, mb, part.neighbour);
    if (neighbour >= 0 && is_left_out(neighbour)) return;
    Row4 word = splat(neighbour < 0 ? kNoMode & 255 : kDc);
    if (neighbour >= 0 && !part.modes) {
      const int size = part.plane == 0 ? 16 : 8;
      const Sample* at = picture + job.layout.offset(part.plane, size * mb.x + part.x, size * mb.y + part.y);
      const int step = part.neighbour == 0 ? job.layout.pitch_of(part.plane) : 1;
      word = row_of(at[0], at[step], at[2 * step], at[3 * step]);
    }
    put_on_canvas(part, word, canvas);
  });
}

// A border that is all on the canvas.
struct LoadedBorder {
  static WARPENC_FN void await(auto& /*team*/, uint32_t /*parts*/) {}
  static WARPENC_FN void offer(auto& /*team*/, int /*quadrant*/, const IntraCoding& /*coding*/) {}
};

struct MailedBorder {
  const FrameJob& job;
  Canvas& canvas;
  int mb;
  bool sends_early;  // The first coding is final.
  Lanes<int> slots;
  uint32_t awaited;
  uint32_t unsent;

  static WARPENC_FN MailedBorder of(auto& team, const FrameJob& job, const MbPlace& mb, bool sends_early,
                                    Canvas& canvas) {
    const auto is_intra = [&](int index) { return (job.work.plans[index] & kPlanAnyIntra) != 0; };
    load_border(team, job, mb, job.picture, is_intra, canvas);
    const auto slots = team.map([&](int lane) {
      if (lane >= kBorderParts) return -1;
      const int neighbour = earlier_neighbour(job, mb, kBorder.parts[lane].neighbour);
      return neighbour >= 0 && is_intra(neighbour) ? Wavefront::kSlots * neighbour + kBorder.parts[lane].slot : -1;
    });
    return {job,
            canvas,
            mb.index,
            sends_early,
            slots,
            team.ballot([&](int lane) { return slots[lane] >= 0; }),
            bits_below(kCornerParts)};
  }

  WARPENC_FN void await(auto& team, uint32_t parts) {
    const uint32_t due = awaited & parts;
    if (due == 0) return;
    awaited &= ~due;
    const auto words = team.receive(job.wavefront, [&](int lane) { return has_bit(due, lane) ? slots[lane] : -1; });
    team.each([&](int lane) {
      if (has_bit(due, lane)) put_on_canvas(kBorder.parts[lane], words[lane], canvas);
    });
  }

  WARPENC_FN void send(auto& team, uint32_t which, const IntraCoding& coding) {
    const uint32_t due = unsent & which;
    unsent &= ~due;
    team.each([&](int lane) {
      if (!has_bit(due, lane)) return;
      const BorderPart part = kBorder.parts[lane];
      const uint8_t* first = reinterpret_cast<const uint8_t*>(&coding) + part.own;
      const auto at = [&](int i) -> int {
        return part.modes ? first[i * part.own_step] : load<Sample>(first + i * part.own_step);
      };
      team.send(job.wavefront, Wavefront::kSlots * mb + lane, row_of(at(0), at(1), at(2), at(3)));
    });
  }

  WARPENC_FN void offer(auto& team, int quadrant, const IntraCoding& coding) {
    if (sends_early && quadrant > 0) send(team, slots_of_quadrant(quadrant), coding);
  }
};

}  // namespace warpenc::h264
