// The variable-length codes of ISO/IEC 14496-2, Annex B. The kernels count their bits, and the host writes them.
#pragma once

#include "cuda/kernels/core/portable.h"

namespace warpenc::mpeg4 {

// Up to 24 bits.
struct Vlc {
  uint32_t value : 24 = 0;
  uint32_t length : 8 = 0;

  constexpr Vlc() = default;
  constexpr Vlc(const char* digits) {  // NOLINT(google-explicit-constructor): the tables read as the standard's do.
    for (; *digits == '0' || *digits == '1'; ++digits, ++length) value = 2 * value + (*digits - '0');
  }

  [[nodiscard]] constexpr Vlc then(Vlc next) const {
    next.value |= value << next.length;
    next.length += length;
    return next;
  }
};

// mcbpc, by the chroma blocks that are coded. In an I-VOP (Table B-6) without and with dquant. In a P-VOP (Table B-7)
// inter, intra, the same two with dquant, and four vectors.
WARPENC_TABLE Vlc kIntraTypes[2][4] = {{"1", "001", "010", "011"}, {"0001", "000001", "000010", "000011"}};
WARPENC_TABLE Vlc kInterTypes[5][4] = {{"1", "0011", "0010", "000101"},
                                       {"00011", "00000100", "00000011", "0000011"},
                                       {"011", "0000111", "0000110", "000000101"},
                                       {"000100", "000000100", "000000011", "000000010"},
                                       {"010", "0000101", "0000100", "00000101"}};
inline constexpr int kFourVectorsType = 4;

// cbpy of an intra macroblock (Table B-8). An inter one inverts the pattern.
WARPENC_TABLE Vlc kLumaPatterns[16] = {"0011",  "00101",  "00100", "1001", "00011", "0111", "000010", "1011",
                                       "00010", "000011", "0101",  "1010", "0100",  "1000", "0110",   "11"};

// Table B-12 by magnitude, without the sign.
WARPENC_TABLE Vlc kVectorCodes[33] = {
    "1",           "01",          "001",         "0001",         "000011",      "0000101",     "0000100",
    "0000011",     "000001011",   "000001010",   "000001001",    "0000010001",  "0000010000",  "0000001111",
    "0000001110",  "0000001101",  "0000001100",  "0000001011",   "0000001010",  "0000001001",  "0000001000",
    "0000000111",  "0000000110",  "0000000101",  "0000000100",   "00000000111", "00000000110", "00000000101",
    "00000000100", "00000000011", "00000000010", "000000000011", "000000000010"};

// dct_dc_size of luma and of chroma (Tables B-13 and B-14), as far as 8-bit samples reach. A DC is at most 255, but a
// neighbour with a coarser step can predict 256.
inline constexpr Vlc kDcSizes[2][10] = {
    {"011", "11", "10", "010", "001", "0001", "00001", "000001", "0000001", "00000001"},
    {"11", "10", "01", "001", "0001", "00001", "000001", "0000001", "00000001", "000000001"}};

// Tables B-17 and B-16: for inter and intra blocks, and then for a level that is not the last and one that is. Commas
// part the runs, from 0, and spaces the levels, from 1.
// clang-format off
inline constexpr const char* kEvents[2][2] = {
    {"10 1111 010101 0010111 00011111 000100101 000100100 0000100001 0000100000 00000000111 00000000110 00000100000, "
     "110 010100 00011110 0000001111 00000100001 000001010000, 1110 00011101 0000001110 000001010001, 01101 "
     "000100011 0000001101, 01100 000100010 000001010010, 01011 0000001100 000001010011, 010011 0000001011 "
     "000001010100, 010010 0000001010, 010001 0000001001, 010000 0000001000, 0010110 000001010101, 0010101, 0010100, "
     "00011100, 00011011, 000100001, 000100000, 000011111, 000011110, 000011101, 000011100, 000011011, 000011010, "
     "00000100010, 00000100011, 000001010110, 000001010111",
     "0111 000011001 00000000101, 001111 00000000100, 001110, 001101, 001100, 0010011, 0010010, 0010001, 0010000, "
     "00011010, 00011001, 00011000, 00010111, 00010110, 00010101, 00010100, 00010011, 000011000, 000010111, "
     "000010110, 000010101, 000010100, 000010011, 000010010, 000010001, 0000000111, 0000000110, 0000000101, "
     "0000000100, 00000100100, 00000100101, 00000100110, 00000100111, 000001011000, 000001011001, 000001011010, "
     "000001011011, 000001011100, 000001011101, 000001011110, 000001011111"},
    {"10 110 1111 01101 01100 010101 010011 010010 0010111 00011111 00011110 00011101 000100101 000100100 000100011 "
     "000100001 0000100001 0000100000 0000001111 0000001110 00000000111 00000000110 00000100000 00000100001 "
     "000001010000 000001010001 000001010010, 1110 010100 0010110 00011100 000100000 000011111 0000001101 "
     "00000100010 000001010011 000001010101, 01011 0010101 000011110 0000001100 000001010110, 010001 00011011 "
     "000011101 0000001011, 010000 000100010 0000001010, 001101 000011100 0000001000, 0010010 000011011 "
     "000001010100, 0010100 000011010 000001010111, 00011001 0000001001, 00011000 00000100011, 00010111, 000011001, "
     "000011000, 0000000111, 000001011000",
     "0111 001100 00010110 000010111 0000000110 00000000101 00000000100 000001011001, 001111 000010110 0000000101, "
     "001110 0000000100, 0010001 00000100100, 0010000 00000100101, 0010011 000001011010, 00010101 000001011011, "
     "00010100, 00010011, 00011010, 000010101, 000010100, 000010011, 000010010, 000010001, 00000100110, 00000100111, "
     "000001011100, 000001011101, 000001011110, 000001011111"}};
// clang-format on

inline constexpr Vlc kEscape = "0000011";
inline constexpr int kLongEscapeBits = 30;

constexpr void for_each_listed_event(const char* text, const auto& visit) {
  for (int run = 0, level = 1; *text != '\0'; ++level) {
    const Vlc code(text);
    visit(run, level, code);
    text += code.length;
    if (*text == ',') {
      ++run;
      level = 0;
      ++text;
    }
    if (*text == ' ') ++text;
  }
}

// Calls visit(run, level, code) for each listed event, and for what the first two escapes make of it (clause 7.4.1.3).
// Some events come more than once. The sign follows the code.
constexpr void for_each_event(bool intra, bool last, const auto& visit) {
  int highest_levels[64] = {};
  int longest_runs[64] = {};
  for_each_listed_event(kEvents[intra][last], [&](int run, int level, Vlc /*code*/) {
    highest_levels[run] = level;
    longest_runs[level] = run;
  });
  for_each_listed_event(kEvents[intra][last], [&](int run, int level, Vlc code) {
    visit(run, level, code);
    visit(run, level + highest_levels[run], kEscape.then("0").then(code));
    if (run + longest_runs[level] < 63) visit(run + longest_runs[level] + 1, level, kEscape.then("10").then(code));
  });
}

}  // namespace warpenc::mpeg4
