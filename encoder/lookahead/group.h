// Frames whose types are chosen: B-frames and then an anchor, or an I-frame alone.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cuda/kernels/lookahead/assign_qp.h"
#include "cuda/runtime/queue.h"
#include "encoder/frames/source_frame.h"

namespace warpenc {

// A B-frame and its two nearest references, as places in a run of frames.
struct Split {
  int past;
  int middle;
  int future;
  int depth;          // From 1.
  int future_weight;  // The future reference's share of a prediction from both, in 64ths.
  bool leaf;          // Nothing leans on it.
};

// The B-frames between two anchors, parents before children. See Codec::flat_groups.
inline std::vector<Split> splits_between(int past, int future, bool flat) {
  std::vector<Split> splits;
  for (int middle = past + 1; middle < future && flat; ++middle) splits.push_back({past, middle, future, 1, 32, true});
  if (flat) return splits;
  const auto add = [&](int a, int b, int depth) {
    if (b - a > 1) splits.push_back({a, (a + b) / 2, b, depth, 64 * ((b - a) / 2) / (b - a), b - a == 2});
  };
  add(past, future, 1);
  for (size_t i = 0; i < splits.size(); ++i) {
    const Split parent = splits[i];
    add(parent.past, parent.middle, parent.depth + 1);
    add(parent.middle, parent.future, parent.depth + 1);
  }
  return splits;
}

enum class AnchorType { kIdr, kI, kP };

struct Group {
  AnchorType type = AnchorType::kP;
  // In display order, from the anchor before, which is null for the stream's first group.
  std::vector<SourcePtr> frames;
  std::vector<SourcePtr> following;  // The next few frames, as far as they lean on the anchor.
  runtime::Block filtered;           // If set, the picture to code in place of the anchor's own.
  bool may_fade = false;             // Whether to look for weights for the anchor.
  Columns refreshed;
  bool starts_wave = false;  // Of intra refresh.
  int usual_qp_q8 = 0;       // About what it will get.
  bool blank = false;

  [[nodiscard]] int length() const { return static_cast<int>(frames.size()) - 1; }
  // Places past the anchor are the following frames.
  [[nodiscard]] SourceFrame& at(int place) const {
    return *(place <= length() ? frames[place] : following[place - length() - 1]);
  }
  [[nodiscard]] SourceFrame& anchor() const { return *frames.back(); }
  [[nodiscard]] int place_of(int64_t frame) const { return static_cast<int>(length() - (anchor().index - frame)); }
  [[nodiscard]] const Rate& rate() const { return anchor().request.terms.rate; }

  // Frees the pyramids from `first` up to `end`, once the work that is queued is done.
  void drop_pyramids(int first, int end, runtime::Queue& queue) const {
    for (int place = first; place < end; ++place) {
      queue.hold(std::move(at(place).pyramid_memory));
      at(place).preview = at(place).pyramid = nullptr;
    }
  }

  // A copy that keeps no frames alive but that one and the anchor.
  [[nodiscard]] Group with_only(int place) const {
    Group part = *this;
    for (int other = 0; other < length(); ++other) {
      if (other != place) part.frames[other] = nullptr;
    }
    part.following.clear();
    part.filtered = nullptr;
    return part;
  }
};

}  // namespace warpenc
