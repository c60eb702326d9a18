#include "encoder/h264/hand_over.h"

#include "cuda/kernels/h264/cabac/binarise.h"

namespace warpenc::h264 {

size_t usual_bin_bytes(const Config& config, const PictureRole& role) {
  // Lossless bins would take gigabytes, and slices of a limited size need the size of each macroblock.
  if (!config.cabac || config.lossless || config.slice_max_size > 0) return 0;
  // At CRF 23, these hold 99% of the pictures of busy footage.
  return role.depth == 0 ? 384 : role.depth == 1 ? 192 : role.predicted_from ? 128 : 64;
}

void deliver_bins(const FrameJob& job, const Deliver::Job& records, size_t device_bytes, runtime::Work& work) {
  const Binarise::Job bins{job.records,
                           static_cast<uint32_t>(device_bytes),
                           static_cast<uint32_t>(records.room),
                           job.layout.mb_width,
                           job.layout.mb_height,
                           job.slices,
                           job.layout.depth,
                           {job.type, job.transform_8x8, {job.ref_count[0] > 1, job.ref_count[1] > 1}}};
  work.launch<Binarise>(bins);
  work.launch<DeliverBins>(DeliverBins::Job{bins, records});
}

}  // namespace warpenc::h264
