// How hard the kernels try. Each codec says in its presets.cpp what a preset means for it.
#pragma once

#include "cuda/kernels/core/effort.h"
#include "cuda/kernels/core/picture_record.h"

namespace warpenc {

enum class Preset { kUltrafast, kSuperfast, kVeryfast, kFaster, kFast, kMedium, kSlow, kSlower, kVeryslow, kPlacebo };

struct Efforts {
  Effort intra;
  Effort anchor;
  Effort b;               // B-frames that others lean on.
  Effort leaf;            // The other B-frames.
  int coarse_rounds = 1;  // Of the lookahead's search between samples.
  int filter_radius = 2;  // Frames on either side that the temporal filter blends in.

  [[nodiscard]] const Effort& of(PictureType type, bool predicted_from) const {
    if (type == PictureType::kB) return predicted_from ? b : leaf;
    return type == PictureType::kI ? intra : anchor;
  }
};

}  // namespace warpenc
