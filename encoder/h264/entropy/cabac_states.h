// CABAC's probability states and how a bin moves them (clause 9.3.3.2.1).
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "cuda/kernels/h264/cabac/bins.h"

namespace warpenc::h264 {

// Where the state's rules begin, which has one for each symbol.
enum class ContextState : uint16_t {};

constexpr ContextState context_state(int index, int likely_bin) {
  return static_cast<ContextState>(kSymbols * (2 * index + likely_bin));
}

inline constexpr int kAdaptiveStates = 63;
inline constexpr int kTerminateState = 63;

// Our own, for ctx::kBypass.
inline constexpr ContextState kBypassState = context_state(kTerminateState + 1, 0);

// rangeTabLPS (table 9-44), by pStateIdx and qCodIRangeIdx.
inline constexpr uint8_t kUnlikelyRange[kTerminateState + 1][4] = {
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
    {6, 8, 9, 11},        {6, 7, 9, 10},        {6, 7, 8, 9},         {2, 2, 2, 2}};

// transIdxLPS (table 9-45)
inline constexpr uint8_t kStateAfterUnlikely[kAdaptiveStates] = {
    0,  0,  1,  2,  2,  4,  4,  5,  6,  7,  8,  9,  9,  11, 11, 12, 13, 13, 15, 15, 16,
    16, 18, 18, 19, 19, 21, 21, 22, 22, 23, 24, 24, 25, 26, 26, 27, 27, 28, 29, 29, 30,
    30, 30, 31, 32, 32, 33, 33, 33, 34, 34, 35, 35, 35, 36, 36, 36, 37, 37, 37, 38, 38};

// A step leaves the range from 128 to 510, and then doubles it if it is under 256. The next step's qCodIRangeIdx need
// not wait for that: it follows from the range's band, which is a 32nd of it before the doubling.
inline constexpr int kBandBits = 5;
inline constexpr size_t kFirstBand = 128 >> kBandBits;
inline constexpr size_t kBands = (512 >> kBandBits) - kFirstBand;

// All that coding a symbol in one state needs, in a form that is the same for all of them:
//
//   new range = (range | mask) - drop
//   new low   = ((low + (range & mask)) << shift) + multiple * new range
//
// For an unlikely bin, `mask` covers the old range, and the new one is scaled already. Each bypass bin doubles low and
// may add the range, so those are a part of `shift` and `multiple`.
struct alignas(32) Rule {
  uint8_t drop[kBands];
  uint8_t shift[kBands];  // With one for the doubling.
  uint16_t mask;
  int16_t multiple;
  ContextState next;
};

constexpr Rule decision_rule(int index, int likely, Symbol symbol) {
  const int bin = symbol == Symbol::kOne ? 1 : 0;
  const int signs = symbol >= Symbol::kZeroThenPlus ? 1 : 0;
  const bool is_likely = bin == likely || index == kTerminateState;
  Rule rule{};
  rule.mask = is_likely ? 0 : 511;
  rule.multiple = static_cast<int16_t>((symbol == Symbol::kZeroThenMinus ? 1 : 0) - (is_likely ? 0 : 1 << signs));
  rule.next = is_likely ? context_state(index + 1 < kAdaptiveStates ? index + 1 : index, likely)
                        : context_state(kStateAfterUnlikely[index], index == 0 ? bin : likely);
  for (size_t band = 0; band < kBands; ++band) {
    const uint8_t range = kUnlikelyRange[index][band < 4 ? band : (band - 4) / 2];
    const int scale = is_likely ? 0 : std::countl_zero(range) + 1;
    rule.drop[band] = static_cast<uint8_t>(is_likely ? range : rule.mask - (range << scale));
    rule.shift[band] = static_cast<uint8_t>(scale + signs + 1);
  }
  return rule;
}

constexpr Rule bypass_rule(unsigned symbol) {
  Rule rule{};
  rule.multiple = static_cast<int16_t>(symbol - std::bit_floor(symbol));
  rule.next = kBypassState;
  for (uint8_t& shift : rule.shift) shift = static_cast<uint8_t>(std::bit_width(symbol));
  return rule;
}

// By the state plus the symbol.
inline constexpr auto kRules = [] {
  constexpr auto kDecisions = static_cast<int>(kBypassState);
  std::array<Rule, kDecisions + (2 << kMostBypassBins)> rules{};
  for (int i = 0; i < std::ssize(rules); ++i) {
    rules[i] = i < kDecisions ? decision_rule(i / kSymbols / 2, i / kSymbols % 2, static_cast<Symbol>(i % kSymbols))
                              : bypass_rule(i - kDecisions);
  }
  return rules;
}();

inline const Rule& rule_for(ContextState state, Symbol symbol) {
  const Rule* rule = &kRules[size_t{static_cast<uint16_t>(state)} + static_cast<uint16_t>(symbol)];
  asm("" : "+r"(rule));  // Or GCC works the address out anew for each field.
  return *rule;
}

}  // namespace warpenc::h264
