// Counts the macroblock types, partitions, intra modes and escape codes that the encoder writes, in the whole process.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "encoder/h264/slice_data.h"

namespace warpenc::test {

struct SyntaxCounts {
  std::string table;                 // A line for each kind, with the count of each of its values.
  std::vector<std::string> missing;  // What the encoder can write and has not.
};

SyntaxCounts syntax_counts(bool mpeg4);

// For the watchers of the two codecs.
enum class Syntax {
  // H.264, once for each entropy coder.
  kIntraTypeInI,
  kIntraTypeInP,
  kIntraTypeInB,
  kInterTypeInP,
  kInterTypeInB,
  kSubTypeInB,
  kSkip,
  kInterTransform,
  kIntra4x4Mode,
  kIntra8x8Mode,
  kIntra16x16Form,
  kChromaMode,
  kEscape,
  // MPEG-4
  kTypeInIVop,
  kTypeInPVop,
  kTypeInBVop,
  kAcPrediction,
  kInterEscape,
  kIntraEscape,
};

void count(Syntax kind, int value, bool cabac = false);
void count_h264_slice(const h264::SliceDataParams& params, const uint8_t* records);

}  // namespace warpenc::test
