#include "tests/conformance/slice_watch.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "cuda/kernels/core/portable.h"
#include "encoder/h264/hand_over.h"
#include "encoder/h264/slice_data.h"
#include "tests/conformance/syntax_counts.h"
#include "tests/support/wrap.h"

namespace warpenc::test {
namespace {

std::mutex mutex;
SliceFacts facts;
std::atomic<bool> is_watching = false;

}  // namespace

WARPENC_WRAP(decltype(h264::usual_bin_bytes), usual_bin_bytes,
             "_ZN7warpenc4h26415usual_bin_bytesERKNS_6ConfigERKNS_11PictureRoleE");

// Bins do not show where a macroblock ends, so while it is watched, every backend hands over records.
size_t wrapped_usual_bin_bytes(const Config& config, const PictureRole& role) {
  return is_watching ? 0 : real_usual_bin_bytes(config, role);
}

WARPENC_WRAP(decltype(h264::write_slice_data), write_slice_data,
             "_ZN7warpenc4h26416write_slice_dataERKNS0_15SliceDataParamsEPKhRNS_9BitWriterE");

h264::SliceDataStats wrapped_write_slice_data(const h264::SliceDataParams& params, const uint8_t* records,
                                              BitWriter& out) {
  const h264::SliceDataStats stats = real_write_slice_data(params, records, out);
  if (load<PictureRecord>(records).has_bins()) return stats;
  count_h264_slice(params, records);
  const std::lock_guard lock(mutex);
  facts.largest_mb_bits = std::max(facts.largest_mb_bits, stats.largest_mb_bits);
  const int first = params.first_row * params.mb_width + params.first_column;
  for (int mb = first; mb < first + params.mb_height * params.columns; ++mb) {
    const auto offset = load<uint32_t>(records + sizeof(PictureRecord) + mb * sizeof(uint32_t));
    facts.pcm_macroblocks += offset != 0 && load<h264::MbRecord>(records + offset).type == h264::MbType::kPcm;
    ++facts.macroblocks;
  }
  return stats;
}

SliceFacts watch_slices(const std::function<void()>& encode) {
  std::unique_lock lock(mutex);
  facts = {};
  lock.unlock();
  is_watching = true;
  encode();
  is_watching = false;
  lock.lock();
  return facts;
}

}  // namespace warpenc::test
