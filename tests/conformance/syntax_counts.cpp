#include "tests/conformance/syntax_counts.h"

#include <atomic>
#include <iterator>

namespace warpenc::test {
namespace {

struct Kind {
  const char* name;
  int values;
};

// In the order of Syntax.
constexpr Kind kKinds[] = {
    {"in I slices: intra 4x4, 8x8, 16x16, PCM", 4},
    {"in P slices: intra 4x4, 8x8, 16x16, PCM", 4},
    {"in B slices: intra 4x4, 8x8, 16x16, PCM", 4},
    {"mb_type in P slices: 16x16, 16x8, 8x16, 8x8", 4},
    {"mb_type in B slices", 23},
    {"sub_mb_type in B slices", 4},
    {"skips: P, B", 2},
    {"inter transform: 4x4, 8x8", 2},
    {"Intra4x4PredMode", 9},
    {"Intra8x8PredMode", 9},
    {"intra 16x16 by mode and pattern", 24},
    {"intra_chroma_pred_mode", 4},
    {"escapes: in CAVLC level_prefix 14, then 15 by suffixLength; in CABAC of a level, of a vector", 8},
    {"in I-VOPs: intra, intra+q", 2},
    {"in P-VOPs: inter, inter+q, inter4v, intra, intra+q, not coded", 6},
    {"in B-VOPs: direct, interpolated, backward, forward, plain direct, not sent", 6},
    {"ac_pred_flag", 2},
    {"inter events: listed, escapes 1 to 3", 4},
    {"intra events: listed, escapes 1 to 3", 4},
};
constexpr int kFirstOfMpeg4 = static_cast<int>(Syntax::kTypeInIVop);

std::atomic<uint64_t> counts[2][std::size(kKinds)][24];

void add_kind(int kind, int cabac, const std::string& prefix, SyntaxCounts& result) {
  const std::string name = prefix + kKinds[kind].name;
  const int values = cabac != 0 && static_cast<Syntax>(kind) == Syntax::kEscape ? 2 : kKinds[kind].values;
  result.table += name + ":";
  for (int value = 0; value < values; ++value) {
    const uint64_t seen = counts[cabac][kind][value];
    result.table.append(" ").append(std::to_string(seen));
    if (seen == 0) result.missing.push_back(name + ", value " + std::to_string(value));
  }
  result.table += "\n";
}

}  // namespace

void count(Syntax kind, int value, bool cabac) {
  counts[cabac][static_cast<int>(kind)][value].fetch_add(1, std::memory_order_relaxed);
}

SyntaxCounts syntax_counts(bool mpeg4) {
  SyntaxCounts result;
  for (int kind = kFirstOfMpeg4; mpeg4 && kind < std::ssize(kKinds); ++kind) add_kind(kind, 0, "", result);
  for (int kind = 0; !mpeg4 && kind < kFirstOfMpeg4; ++kind) {
    add_kind(kind, 0, "CAVLC, ", result);
    add_kind(kind, 1, "CABAC, ", result);
  }
  return result;
}

}  // namespace warpenc::test
