// Finds the weights with which a P-frame is predicted through a fade.
#pragma once

#include <optional>

#include "cuda/kernels/brightness.h"
#include "cuda/kernels/h264/frame_job.h"
#include "cuda/runtime/device.h"
#include "encoder/pipeline/source_frame.h"

namespace warpenc {

// Queues the measuring of `frame` against a reference that it has been searched in.
void measure_fade(runtime::Stream& stream, const Layout& layout, SourceFrame& frame, const SourceFrame& reference);

// Waits for that. Gives weights only where they remove a good part of the prediction's error.
std::optional<h264::Weights> fit_fade(const SourceFrame& frame);

}  // namespace warpenc
