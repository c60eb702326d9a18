// A target size: a first pass, and then as many more as it takes for the whole file to fit.
#pragma once

#include <memory>

#include "media/transcode/pass.h"

namespace warpenc::media {

// Leaves the pass that came closest in `outputs`. Throws if none fits.
Report fit_target_size(Job& job, std::unique_ptr<Outputs>& outputs, Listener& listener);

}  // namespace warpenc::media
