#include "encoder/frames/source_frame.h"

#include <algorithm>

#include "encoder/frames/buffers.h"

namespace warpenc {
namespace {

constexpr int kUsualFields = 2;  // Few frames are searched in more than their two nearest references.

// A deep picture's preview lies before its pyramid.
size_t preview_bytes(const Layout& layout) { return layout.depth == 8 ? 0 : layout.picture_samples(); }
size_t pyramid_bytes(const Layout& layout) {
  return preview_bytes(layout) + pyramid_level(layout, kPyramidLevels).start;
}

}  // namespace

SourceFrame::SourceFrame(runtime::Device& device, const Layout& layout)
    : picture_memory(borrow_picture(device, layout)) {
  picture = picture_memory.get();
  arrays_ = device.borrow_arrays([&](runtime::Cutter& cutter) { lay_out(cutter, layout); });
}

void SourceFrame::add_pyramid(runtime::Device& device, const Layout& layout) {
  pyramid_memory = device.borrow(pyramid_bytes(layout));
  preview = layout.depth == 8 ? picture : pyramid_memory.get() + layout.origin();
  pyramid = pyramid_memory.get() + preview_bytes(layout);
}

size_t SourceFrame::bytes(const Layout& layout, int max_fields) {
  return layout.picture_bytes() + pyramid_bytes(layout) + runtime::Cutter::bytes_for([&](runtime::Cutter& cutter) {
           SourceFrame().lay_out(cutter, layout);
           for (int field = kUsualFields; field < max_fields; ++field) cut_field(cutter, layout);
         });
}

void SourceFrame::lay_out(runtime::Cutter& cutter, const Layout& layout) {
  const size_t mbs = layout.mb_count();
  intra_costs = cutter.cut<uint16_t>(mbs);
  fine_costs = cutter.cut<uint16_t>(mbs);
  bi_costs = cutter.cut<uint16_t>(mbs);
  energies = cutter.cut<uint32_t>(mbs);
  importance = cutter.cut<uint32_t>(mbs);
  qp_offsets_q8 = cutter.cut<int16_t>(mbs);
  callers_offsets = cutter.cut<int8_t>(round_up(layout.mb_count(), 4));
  qps = cutter.cut<uint8_t>(mbs);
  exact_qps_q8 = cutter.cut<int16_t>(mbs);
  qp_sums = cutter.cut<uint32_t>(layout.mb_height);
  brightness = cutter.cut<BrightnessSums>(1);
  fields.resize(kUsualFields);
  for (CoarseField& field : fields) field = cut_field(cutter, layout);
}

const CoarseField& SourceFrame::add_field(runtime::Device& device, const Layout& layout, int64_t reference) {
  if (field_references.size() == fields.size()) {
    CoarseField& field = fields.emplace_back();
    more_fields_.push_back(device.borrow_arrays([&](runtime::Cutter& cutter) { field = cut_field(cutter, layout); }));
  }
  field_references.push_back(reference);
  return fields[field_references.size() - 1];
}

const CoarseField* SourceFrame::field_to(int64_t reference) const {
  const auto found = std::ranges::find(field_references, reference);
  return found == field_references.end() ? nullptr : &fields[found - field_references.begin()];
}

}  // namespace warpenc
