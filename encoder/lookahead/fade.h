// Fits a change of brightness between two frames.
#pragma once

#include <optional>

#include "cuda/kernels/lookahead/brightness.h"
#include "cuda/kernels/motion/motion.h"
#include "cuda/runtime/queue.h"
#include "encoder/frames/source_frame.h"

namespace warpenc {

// A change of luma. The scale is in 64ths.
struct Gain {
  int scale;
  int offset;
};

struct Fade {
  Weights weights;
  int change;  // The root mean square of the change of luma, in sixteenths.
  // Whether the weights remove a third of the error, and leave under an eighth of the frame's variance. Two scenes that
  // are merely laid out alike leave more.
  bool explains;
};

// Of a whole picture's luma, with 8 fractional bits for each sample in the term.
struct Moments {
  int64_t mean;
  int64_t variance;
};

// `first` is the index of a sum that the sum of squares follows.
Moments moments_of(const BrightnessSums& brightness, int first);

// Needs no vectors. That matters, since a search that ignores a fade finds vectors that hide half of it.
Gain gain_between(const Moments& from, const Moments& to);

// The change of luma from one frame to another, as a Fade counts it.
int change_between(const Moments& from, const Moments& to);

// Whether brightness and contrast change from the second frame to the third much as from the first to the second.
bool changes_steadily(const Moments& first, const Moments& second, const Moments& third);

// Gives a fade only where its weights remove a good part of the prediction's error.
std::optional<Fade> fit_fade(const BrightnessSums& brightness);

// `frame` must have been searched in `reference`.
Brightness::Job brightness_job(const Layout& layout, const SourceFrame& frame, const SourceFrame& reference,
                               BrightnessSums* sums);

// The first queues the measuring of a P-frame against its reference, and the second is for once that is done.
void measure_fade(runtime::Queue& queue, const Layout& layout, SourceFrame& frame, const SourceFrame& reference);
std::optional<Fade> measured_fade(const SourceFrame& frame);

}  // namespace warpenc
