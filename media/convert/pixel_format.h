// What kind of samples a pixel format has.
#pragma once

#include <string_view>

#include "media/base/libav.h"

namespace warpenc::media {

inline const AVPixFmtDescriptor& describe(int format) {
  return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(format));
}

inline bool is_xyz(int format) { return format == AV_PIX_FMT_XYZ12LE || format == AV_PIX_FMT_XYZ12BE; }

inline bool is_rgb(int format) {
  if (is_xyz(format)) return true;  // swscale reads it as sRGB.
  return (describe(format).flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
}

inline bool is_grey(int format) { return !is_rgb(format) && describe(format).nb_components <= 2; }

inline bool is_float(int format) { return (describe(format).flags & AV_PIX_FMT_FLAG_FLOAT) != 0; }

inline AVColorRange range_of(const AVFrame& frame) {
  if (std::string_view(describe(samples_format(frame)).name).starts_with("yuvj")) return AVCOL_RANGE_JPEG;
  if (is_grey(samples_format(frame)) && frame.color_range == AVCOL_RANGE_UNSPECIFIED) return AVCOL_RANGE_JPEG;
  return frame.color_range;
}

}  // namespace warpenc::media
