#include "encoder/frames/source_frame.h"

#include <algorithm>

namespace warpenc {

SourceFrame::SourceFrame(runtime::Device& device, const Layout& layout, int max_fields, FrameNews* pinned)
    : ingested(device.make_event()),
      picture(device.allocate<uint8_t>(layout.picture_bytes()) + layout.origin()),
      pyramid(device.allocate<uint8_t>(pyramid_level(layout, kPyramidLevels).start)),
      intra_costs(device.allocate<uint16_t>(layout.mb_count())),
      fine_costs(device.allocate<uint16_t>(layout.mb_count())),
      bi_costs(device.allocate<uint16_t>(layout.mb_count())),
      energies(device.allocate<uint32_t>(layout.mb_count())),
      importance(device.allocate<uint32_t>(layout.mb_count())),
      qp_offsets_q8(device.allocate<int16_t>(layout.mb_count())),
      callers_offsets(device.allocate<int8_t>(layout.mb_count())),
      qps(device.allocate<uint8_t>(layout.mb_count())),
      exact_qps_q8(device.allocate<int16_t>(layout.mb_count())),
      qp_sums(device.allocate<uint32_t>(layout.mb_height)),
      brightness(device.allocate<BrightnessSums>(1)),
      news(pinned),
      measured(device.make_event()),
      estimated(device.make_event()) {
  const size_t blocks = pyramid_level(layout, kPyramidLevels).first_block;
  const size_t mbs = layout.mb_count();
  auto* vectors = device.allocate<Mv>(max_fields * blocks);
  auto* costs = device.allocate<uint16_t>(max_fields * mbs);
  for (int i = 0; i < max_fields; ++i) fields.push_back({vectors + i * blocks, costs + i * mbs});
}

const CoarseField* SourceFrame::field_to(int64_t reference) const {
  const auto found = std::ranges::find(field_references, reference);
  return found == field_references.end() ? nullptr : &fields[found - field_references.begin()];
}

}  // namespace warpenc
