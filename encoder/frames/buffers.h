// Memory for the pictures of a stream.
#pragma once

#include <utility>

#include "cuda/kernels/core/picture.h"
#include "cuda/kernels/lookahead/coarse_search.h"
#include "cuda/runtime/device.h"

namespace warpenc {

// It points at the picture's first luma sample.
inline runtime::Block borrow_picture(runtime::Device& device, const Layout& layout) {
  runtime::Block block = device.borrow(layout.picture_bytes());
  uint8_t* const origin = block.get() + layout.bytes_of(layout.origin());
  return {std::move(block), origin};
}

inline CoarseField cut_field(runtime::Cutter& cutter, const Layout& layout) {
  return {cutter.cut<Mv>(pyramid_level(layout, kPyramidLevels).first_block), cutter.cut<uint16_t>(layout.mb_count())};
}

}  // namespace warpenc
