// A frame on the device, with all that the lookahead learns of it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cuda/kernels/brightness.h"
#include "cuda/runtime/device.h"

namespace warpenc {

struct SourceFrame {
  SourceFrame(runtime::Device& device, const Layout& layout, int max_fields, BrightnessSums* pinned);

  // The motion against another frame, if it has been searched.
  [[nodiscard]] const CoarseField* field_to(int64_t reference) const;

  int64_t index = 0;
  bool fades = false;  // From the frame before.
  int gain = 64;       // Of an anchor's contrast over the one before, in 64ths.
  std::unique_ptr<runtime::Event> ingested;
  uint8_t* picture;
  uint8_t* pyramid;
  uint16_t* intra_costs;
  uint16_t* bi_costs;
  uint32_t* energies;
  uint32_t* importance;  // From B-frames.
  uint8_t* qps;
  uint32_t* qp_sum;
  BrightnessSums* brightness;
  BrightnessSums* host_brightness;
  std::unique_ptr<runtime::Event> measured;  // The sums are on the host.
  std::vector<CoarseField> fields;
  std::vector<int64_t> field_references;  // For as many fields as are in use.
};

using SourcePtr = std::shared_ptr<SourceFrame>;

}  // namespace warpenc
