// CABAC's probability states and how a bin moves them (clause 9.3.3.2.1).
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace warpenc::h264 {

// 4 * pStateIdx + 2 * valMPS.
enum class ContextState : uint16_t {};

constexpr ContextState context_state(int index, int likely_bin) {
  return static_cast<ContextState>(4 * index + 2 * likely_bin);
}

inline constexpr int kAdaptiveStates = 63;
inline constexpr int kTerminateState = 63;
inline constexpr int kCertainState = 64;  // Our own: its likely bin leaves the coder as it was.

// rangeTabLPS (table 9-44), by pStateIdx and qCodIRangeIdx.
inline constexpr uint8_t kUnlikelyRange[kCertainState + 1][4] = {
    {128, 176, 208, 240}, {128, 167, 197, 227}, {128, 158, 187, 216}, {123, 150, 178, 205}, {116, 142, 169, 195},
    {111, 135, 160, 185}, {105, 128, 152, 175}, {100, 122, 144, 166}, {95, 116, 137, 158},  {90, 110, 130, 150},
    {85, 104, 123, 142},  {81, 99, 117, 135},   {77, 94, 111, 128},   {73, 89, 105, 122},   {69, 85, 100, 116},
    {66, 80, 95, 110},    {62, 76, 90, 104},    {59, 72, 86, 99},     {56, 69, 81, 94},     {53, 65, 77, 89},
    {51, 62, 73, 85},     {48, 59, 69, 80},     {46, 56, 66, 76},     {43, 53, 63, 72},     {41, 50, 59, 69},
    {39, 48, 56, 65},     {37, 45, 54, 62},     {35, 43, 51, 59},     {33, 41, 48, 56},     {32, 39, 46, 53},
    {30, 37, 43, 50},     {29, 35, 41, 48},     {27, 33, 39, 45},     {26, 31, 37, 43},     {24, 30, 35, 41},
    {23, 28, 33, 39},     {22, 27, 32, 37},     {21, 26, 30, 35},     {20, 24, 29, 33},     {19, 23, 27, 31},
    {18, 22, 26, 30},     {17, 21, 25, 28},     {16, 20, 23, 27},     {15, 19, 22, 25},     {14, 18, 21, 24},
    {14, 17, 20, 23},     {13, 16, 19, 22},     {12, 15, 18, 21},     {12, 14, 17, 20},     {11, 14, 16, 19},
    {11, 13, 15, 18},     {10, 12, 15, 17},     {10, 12, 14, 16},     {9, 11, 13, 15},      {9, 11, 12, 14},
    {8, 10, 12, 14},      {8, 9, 11, 13},       {7, 9, 11, 12},       {7, 9, 10, 12},       {7, 8, 10, 11},
    {6, 8, 9, 11},        {6, 7, 9, 10},        {6, 7, 8, 9},         {2, 2, 2, 2},         {0, 0, 0, 0}};

// transIdxLPS (table 9-45)
inline constexpr uint8_t kStateAfterUnlikely[kAdaptiveStates] = {
    0,  0,  1,  2,  2,  4,  4,  5,  6,  7,  8,  9,  9,  11, 11, 12, 13, 13, 15, 15, 16,
    16, 18, 18, 19, 19, 21, 21, 22, 22, 23, 24, 24, 25, 26, 26, 27, 27, 28, 29, 29, 30,
    30, 30, 31, 32, 32, 33, 33, 33, 34, 34, 35, 35, 35, 36, 36, 36, 37, 37, 37, 38, 38};

// All that coding a bin in one state needs. The new range is `(range | mask) - drop`, doubled if that is under 256.
// For an unlikely bin, `mask` covers the old range, and the result is scaled already.
struct alignas(16) BinRule {
  uint32_t drops;  // By qCodIRangeIdx, a byte each, so that the range picks one by a shift, not by a slower load.
  uint16_t mask;
  ContextState next;
  uint8_t unlikely_range[4];  // These two are 0 for a likely bin.
  uint8_t shift[4];
};

constexpr BinRule bin_rule(int index, int likely, int bin) {
  BinRule rule{};
  const bool is_likely = bin == likely || index >= kAdaptiveStates;
  rule.mask = is_likely ? 0 : 511;
  rule.next = is_likely ? context_state(index + 1 < kAdaptiveStates ? index + 1 : index, likely)
                        : context_state(kStateAfterUnlikely[index], index == 0 ? bin : likely);
  for (int i = 0; i < 4; ++i) {
    const uint8_t range = kUnlikelyRange[index][i];
    rule.unlikely_range[i] = is_likely ? 0 : range;
    rule.shift[i] = is_likely ? 0 : static_cast<uint8_t>(std::countl_zero(range) + 1);
    rule.drops |= static_cast<uint32_t>(is_likely ? range : rule.mask - (range << rule.shift[i])) << (8 * i);
  }
  return rule;
}

// By the state plus the bin.
inline constexpr auto kBinRules = [] {
  std::array<BinRule, size_t{4} * (kCertainState + 1)> rules{};
  for (int i = 0; i < std::ssize(rules); ++i) rules[i] = bin_rule(i / 4, i / 2 % 2, i % 2);
  return rules;
}();

}  // namespace warpenc::h264
