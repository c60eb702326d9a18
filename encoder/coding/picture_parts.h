// What a codec makes a picture's job of.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "cuda/runtime/device.h"
#include "encoder/base/monitor.h"
#include "encoder/coding/slicing.h"
#include "encoder/lookahead/group.h"

namespace warpenc {

// It gets its memory when its kernels begin.
struct Reference {
  Tally::Token alive;
  runtime::Block picture;  // Null unless the codec predicts from it, or it is inspected.
  runtime::Block planes;
  runtime::Block colocated;  // What a B-frame's direct mode needs of it.
  Slicing::Borders borders;  // A P-frame's guess for the next, under `slice-max-size`.
  int record_bytes = 0;
  bool ready = false;
};

using References = std::map<int64_t, std::shared_ptr<Reference>>;

struct PictureParts {
  const Layout& layout;
  const Group& group;  // For a B-frame, it has only that frame and the anchor.
  const SourceFrame& source;
  const uint8_t* samples;  // The source's, or the temporal filter's.
  uint8_t* spare;          // The same, if nothing else will read them, so that the reconstruction may replace them.
  const References& references;
  const Reference* own;  // Null where nothing needs the reconstruction.
  uint8_t* records;
  // Both null without `slice-max-size`. The second is the map of the first, on the device.
  Slicing* slicing;
  const int* slice_starts;
};

}  // namespace warpenc
