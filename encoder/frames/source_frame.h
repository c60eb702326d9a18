// A frame on the device, with all that the lookahead learns of it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "cuda/kernels/lookahead/brightness.h"
#include "cuda/runtime/device.h"
#include "encoder/base/monitor.h"
#include "encoder/frames/frame_request.h"

namespace warpenc {

struct SourceFrame {
  static constexpr int64_t kNoEstimate = -1;

  SourceFrame(runtime::Device& device, const Layout& layout);

  // The most that one takes on the device.
  static size_t bytes(const Layout& layout, int max_fields);

  // Room for `preview` and `pyramid`.
  void add_pyramid(runtime::Device& device, const Layout& layout);
  // Room for the motion against a frame that it has not been searched in.
  const CoarseField& add_field(runtime::Device& device, const Layout& layout, int64_t reference);

  // The motion against another frame, if it has been searched.
  [[nodiscard]] const CoarseField* field_to(int64_t reference) const;

  int64_t index = 0;
  FrameRequest request;
  int steered_qp_q8 = 0;  // Its mean QP, where rate control raised it or chose it.
  int excess_qp_q8 = 0;   // How far that would pass the highest that is allowed.
  bool fades = false;     // From the frame before.
  int gain = 64;          // Of an anchor's contrast over the one before, in 64ths.
  std::shared_ptr<runtime::Event> ingested;
  uint8_t* picture = nullptr;
  uint8_t* preview = nullptr;  // The picture at 8 bits. It and the pyramid are set only while the lookahead needs them.
  uint8_t* pyramid = nullptr;
  uint16_t* intra_costs = nullptr;
  uint16_t* fine_costs = nullptr;
  uint16_t* bi_costs = nullptr;
  uint32_t* energies = nullptr;
  uint32_t* importance = nullptr;  // From B-frames.
  int16_t* qp_offsets_q8 = nullptr;
  int8_t* callers_offsets = nullptr;
  uint8_t* qps = nullptr;
  int16_t* exact_qps_q8 = nullptr;
  uint32_t* qp_sums = nullptr;
  BrightnessSums* brightness = nullptr;
  runtime::Block brightness_on_host;                  // Once its fade has been measured.
  std::atomic<int64_t> estimated_bits = kNoEstimate;  // By the kernels that coded it.
  std::vector<CoarseField> fields;
  std::vector<int64_t> field_references;  // For as many fields as are in use.

  Tally::Token in_flight;  // Before the memory, so that it outlasts it.
  runtime::Block picture_memory;
  runtime::Block pyramid_memory;

 private:
  SourceFrame() = default;
  void lay_out(runtime::Cutter& cutter, const Layout& layout);

  runtime::Block arrays_;
  std::vector<runtime::Block> more_fields_;
};

using SourcePtr = std::shared_ptr<SourceFrame>;

}  // namespace warpenc
