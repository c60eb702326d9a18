#include "encoder/h264/slice_data.h"

#include "encoder/h264/entropy/cabac_slice.h"
#include "encoder/h264/entropy/cavlc_slice.h"

namespace warpenc::h264 {

SliceDataStats write_slice_data(const SliceDataParams& params, const uint8_t* records, BitWriter& out) {
  return params.cabac ? write_cabac_slice(params, records, out) : write_cavlc_slice(params, records, out);
}

}  // namespace warpenc::h264
