// Holds true sizes against the decoder's buffer, and adds the filler and the HRD's messages that follow from its
// level. Whatever rate control expected, no group gets past this that would break the buffer.
#pragma once

#include <span>
#include <vector>

#include "encoder/frames/coded_picture.h"
#include "encoder/frames/frame_request.h"
#include "encoder/rate/controller.h"

namespace warpenc {

struct Delivery {
  int64_t first_frame = 0;
  std::vector<Terms> terms;  // In display order.
  bool blank = false;        // It cannot be made smaller, so it passes anyway.
  rate::Limits limits;
  double hopeless_bits = 0;   // With estimates above this, it is refused without being written.
  double estimated_bits = 0;  // Of its pictures so far.
};

using rate::Verdict;

class BufferGate {
 public:
  explicit BufferGate(const Config& config);

  // The pictures are a group, in decoding order. A refusal leaves the gate as it was.
  Verdict judge(const Delivery& delivery, std::span<CodedPicture> pictures);

 private:
  struct State {
    double level;
    double spent = 0;
    int64_t period_tick = 0;  // When the last buffering period's first picture was decoded.
    bool started = false;
  };

  void signal(State& state, const Terms& terms, int64_t shown_tick, CodedPicture& picture) const;
  void fill(State& state, const Terms& terms, CodedPicture& picture) const;

  const Config& config_;
  State state_;
};

}  // namespace warpenc
