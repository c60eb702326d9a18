// A frame on the device, with all that the lookahead learns of it.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cuda/kernels/lookahead/brightness.h"
#include "cuda/runtime/device.h"
#include "encoder/frames/frame_request.h"

namespace warpenc {

// What kernels tell the scheduler of a frame, in pinned memory.
struct FrameNews {
  BrightnessSums brightness;
  uint64_t estimated_bits;
};

struct SourceFrame {
  SourceFrame(runtime::Device& device, const Layout& layout, int max_fields, FrameNews* pinned);

  // The motion against another frame, if it has been searched.
  [[nodiscard]] const CoarseField* field_to(int64_t reference) const;

  int64_t index = 0;
  FrameRequest request;
  int steered_qp_q8 = 0;  // Its mean QP, where rate control raised it or chose it.
  int excess_qp_q8 = 0;   // How far that would pass the highest that is allowed.
  bool fades = false;     // From the frame before.
  int gain = 64;          // Of an anchor's contrast over the one before, in 64ths.
  std::unique_ptr<runtime::Event> ingested;
  uint8_t* picture;
  uint8_t* pyramid;
  uint16_t* intra_costs;
  uint16_t* fine_costs;
  uint16_t* bi_costs;
  uint32_t* energies;
  uint32_t* importance;  // From B-frames.
  int16_t* qp_offsets_q8;
  int8_t* callers_offsets;
  uint8_t* qps;
  int16_t* exact_qps_q8;
  uint32_t* qp_sums;
  BrightnessSums* brightness;
  FrameNews* news;
  std::unique_ptr<runtime::Event> measured;  // Each follows its part of the news.
  std::unique_ptr<runtime::Event> estimated;
  std::vector<CoarseField> fields;
  std::vector<int64_t> field_references;  // For as many fields as are in use.
};

using SourcePtr = std::shared_ptr<SourceFrame>;

}  // namespace warpenc
