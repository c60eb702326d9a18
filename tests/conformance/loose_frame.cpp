#include "tests/conformance/loose_frame.h"

#include <algorithm>
#include <cstdlib>

#include "tests/support/random.h"

namespace warpenc::test {

LooseFrame::LooseFrame(const Picture& picture, Layout layout, int64_t pts)
    : buffers(layout.format == WARPENC_FORMAT_NV12 ? 2 : 3), frame(picture.frame(pts)) {
  const bool nv12 = layout.format == WARPENC_FORMAT_NV12;
  const std::vector<uint8_t> packed = nv12 ? picture.nv12() : picture.samples;
  const uint8_t* source = packed.data();
  frame.format = layout.format;
  frame.planes[2] = nullptr;
  for (int plane = 0; plane < std::ssize(buffers); ++plane) {
    const int row_bytes = nv12 ? picture.width : picture.plane_width(plane);
    const int pitch = nv12 || plane == 0 ? layout.luma_pitch : layout.luma_pitch / 2;
    const int last_row = (picture.plane_height(plane) - 1) * std::abs(pitch);

    std::vector<uint8_t>& buffer = buffers[plane];
    buffer.resize(1 + last_row + row_bytes);
    for (int i = 0; i < std::ssize(buffer); ++i) buffer[i] = static_cast<uint8_t>(hash(pts, plane, i));
    uint8_t* top = buffer.data() + 1 + (pitch < 0 ? last_row : 0);
    for (int y = 0; y < picture.plane_height(plane); ++y, source += row_bytes) {
      std::copy_n(source, row_bytes, top + y * pitch);
    }
    frame.planes[plane] = top;
    frame.pitches[plane] = pitch;
  }
}

}  // namespace warpenc::test
