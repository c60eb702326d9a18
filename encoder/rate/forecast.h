// What the lookahead's costs say that a frame will take to code, before anything is learnt from true sizes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "encoder/frames/frame_request.h"
#include "encoder/rate/curve.h"

namespace warpenc::rate {

enum Kind : int { kIntra, kPredicted, kBipredicted, kKinds };

// Tells one input from another.
using Fingerprint = std::array<uint32_t, 4>;

struct FrameForecast {
  int64_t index = 0;
  Kind kind = kIntra;
  Curve steady;  // Where its references were coded at the same QP.
  Curve intra;
  double mean_offset = 0;  // From the chosen QP to its macroblocks' mean.
  double fixed_bits = 0;   // Headers and messages.
  double difficulty = 0;   // Of the frames of its kind in its group.
  double noisiness = 0;    // From 0 to 1 for white noise.
  double correction = 1;   // From an attempt that was refused.
  bool is_low = false;     // Below the top two levels of B-frames, where those are heard sooner.
  Fingerprint fingerprint{};

  // Without the fixed bits. `reference_qp` is the mean over the anchor before.
  [[nodiscard]] double bits(double qp, double reference_qp) const;
};

FrameForecast forecast_frame(const Config& config, int64_t index, Kind kind, const Census& census,
                             const FrameRequest& request);

struct GroupForecast {
  std::vector<FrameForecast> frames;  // The anchor, and then the B-frames from the top of the hierarchy down.
  std::vector<Terms> terms;           // In display order.

  [[nodiscard]] const FrameForecast& anchor() const { return frames.front(); }
  [[nodiscard]] const Rate& rate() const { return terms.back().rate; }
  [[nodiscard]] int64_t first_index() const { return anchor().index + 1 - std::ssize(frames); }
  void rate_difficulty();
  void mark_low_frames();
  [[nodiscard]] bool is_noisy() const;
  [[nodiscard]] double seconds() const;
  [[nodiscard]] double budget() const;  // At the bitrate.
};

}  // namespace warpenc::rate
