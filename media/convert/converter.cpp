#include "media/convert/converter.h"

#include <fmt/core.h>

#include <cstring>

#include "media/convert/letterbox.h"
#include "media/convert/pixel_format.h"
#include "media/read/nvdec.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::media {
namespace {

// Exact, so that the output does not depend on the processor's instruction sets.
constexpr int kScalerFlags = SWS_BICUBIC | SWS_ACCURATE_RND | SWS_BITEXACT | SWS_FULL_CHR_H_INP;

// Such chroma has no position of its own, so the scaler is free to put it where H.264 expects it.
bool has_full_width_chroma(int format) { return describe(format).log2_chroma_w == 0; }

// YUV keeps its matrix and range. RGB becomes BT.709 limited, which players assume.
ColourTags tags_after_conversion(const AVFrame& frame) {
  ColourTags tags{frame.color_primaries, frame.color_trc, frame.colorspace, range_of(frame), frame.chroma_location};
  if (tags.primaries == AVCOL_PRI_RESERVED0 || tags.primaries == AVCOL_PRI_RESERVED) {
    tags.primaries = AVCOL_PRI_UNSPECIFIED;
  }
  if (tags.transfer == AVCOL_TRC_RESERVED0 || tags.transfer == AVCOL_TRC_RESERVED) {
    tags.transfer = AVCOL_TRC_UNSPECIFIED;
  }
  if (tags.matrix == AVCOL_SPC_RGB || tags.matrix == AVCOL_SPC_RESERVED) tags.matrix = AVCOL_SPC_UNSPECIFIED;
  if (is_rgb(samples_format(frame))) {
    tags.matrix = tags.primaries == AVCOL_PRI_BT2020 ? AVCOL_SPC_BT2020_NCL : AVCOL_SPC_BT709;
    tags.range = AVCOL_RANGE_MPEG;
    if (tags.primaries == AVCOL_PRI_UNSPECIFIED) tags.primaries = AVCOL_PRI_BT709;
    if (tags.transfer == AVCOL_TRC_UNSPECIFIED) tags.transfer = AVCOL_TRC_BT709;
  }
  // Halving the rows of chroma puts them between those of luma. No tag means that, on the left.
  const bool rows_halved = describe(samples_format(frame)).log2_chroma_h == 0;
  if (has_full_width_chroma(samples_format(frame)) || (rows_halved && tags.chroma_location != AVCHROMA_LOC_CENTER)) {
    tags.chroma_location = AVCHROMA_LOC_UNSPECIFIED;
  }
  return tags;
}

warpenc_frame view_of(const AVFrame& frame, int width, int height) {
  auto view = sized<warpenc_frame>();
  view.format = samples_format(frame) == AV_PIX_FMT_NV12 ? WARPENC_FORMAT_NV12 : WARPENC_FORMAT_I420;
  if (frame.hw_frames_ctx != nullptr) view.memory = WARPENC_MEMORY_CUDA;
  view.cuda_stream = decoding_stream();
  view.width = width;
  view.height = height;
  for (int plane = 0; plane < 3; ++plane) {
    view.planes[plane] = frame.data[plane];
    view.pitches[plane] = frame.linesize[plane];
  }
  return view;
}

// With room for even sides.
AvPtr<AVFrame> make_buffer(Size size) {
  auto buffer = own(av_frame_alloc());
  buffer->format = AV_PIX_FMT_YUV420P;
  buffer->width = (size.width + 1) & ~1;
  buffer->height = (size.height + 1) & ~1;
  check(av_frame_get_buffer(buffer.get(), 0), "cannot convert a frame");
  buffer->width = size.width;
  buffer->height = size.height;
  return buffer;
}

}  // namespace

Converter::Converter(const AVFrame& first)
    : colour_(tags_after_conversion(first)),
      target_{first.width,
              first.height,
              AV_PIX_FMT_YUV420P,
              colour_.matrix,
              colour_.range == AVCOL_RANGE_JPEG,
              {first.width, first.height}},
      shape_(shape_of(first)) {}

bool Converter::is_like_first(const AVFrame& frame) const {
  return Size{frame.width, frame.height} == target_.fitted && layout_of(frame).fitted == target_.fitted;
}

warpenc_frame Converter::convert(const AVFrame& decoded, bool to_gpu) {
  const bool may_stay = to_gpu && is_ready(layout_of(decoded));
  fetched_ = decoded.hw_frames_ctx != nullptr && !may_stay ? on_host(decoded) : nullptr;
  const AVFrame& frame = fetched_ ? *fetched_ : decoded;
  const Layout layout = layout_of(frame);
  if (is_ready(layout)) return view_of(frame, width(), height());
  if (scaler_source_ != layout) make_scaler(layout);
  if (!buffer_) buffer_ = make_buffer(target_.fitted);
  check(sws_scale_frame(scaler_.get(), inset_ ? inset_.get() : buffer_.get(), &frame), "cannot convert a frame");
  if (inset_) copy_to_middle(*inset_, *buffer_, target_.full_range);
  repeat_edges();
  return view_of(*buffer_, width(), height());
}

Converter::Layout Converter::layout_of(const AVFrame& frame) const {
  const AVColorSpace matrix =
      is_rgb(samples_format(frame)) ? AVCOL_SPC_UNSPECIFIED : tags_after_conversion(frame).matrix;
  const bool both_known = matrix != AVCOL_SPC_UNSPECIFIED && target_.matrix != AVCOL_SPC_UNSPECIFIED;
  return {frame.width,
          frame.height,
          samples_format(frame),
          both_known ? matrix : target_.matrix,
          is_rgb(samples_format(frame)) || range_of(frame) == AVCOL_RANGE_JPEG,
          fit_inside(target_.fitted, shape_, shape_of(frame))};
}

bool Converter::is_ready(const Layout& layout) const {
  const AVPixelFormat format = layout.format;
  if (format != AV_PIX_FMT_YUV420P && format != AV_PIX_FMT_YUVJ420P && format != AV_PIX_FMT_NV12) return false;
  const bool even = target_.width == width() && target_.height == height();
  return even && layout == Layout{width(), height(), format, target_.matrix, target_.full_range, target_.fitted};
}

void Converter::make_scaler(const Layout& source) {
  // swscale takes all grey for full range. It leaves the values alone only if told that the target is so too.
  const bool grey_as_it_is = is_grey(source.format) && source.full_range == target_.full_range;
  const int source_range = source.full_range || grey_as_it_is;
  const int target_range = target_.full_range || grey_as_it_is;
  const std::string action = fmt::format("cannot convert from {}", describe(source.format).name);

  scaler_ = own(sws_alloc_context());
  const auto set = [&](const char* key, int value) { check(av_opt_set_int(scaler_.get(), key, value, 0), action); };
  set("srcw", source.width);
  set("srch", source.height);
  set("src_format", source.format);
  set("src_range", source_range);
  set("dstw", source.fitted.width);
  set("dsth", source.fitted.height);
  set("dst_format", target_.format);
  set("dst_range", target_range);
  set("sws_flags", kScalerFlags);
  set("threads", 0);
  if (has_full_width_chroma(source.format)) set("dst_h_chr_pos", 0);
  check(sws_init_context(scaler_.get(), nullptr, nullptr), action);
  // Its result is of no use: from YUV to YUV, some versions report a failure after doing what was asked.
  constexpr int kUnity = 1 << 16;
  sws_setColorspaceDetails(scaler_.get(), sws_getCoefficients(source.matrix), source_range,
                           sws_getCoefficients(target_.matrix), target_range, 0, kUnity, kUnity);
  scaler_source_ = source;
  inset_ = source.fitted == target_.fitted ? nullptr : make_buffer(source.fitted);
}

// Only luma lacks a row or column: the chroma of an odd side is rounded up.
void Converter::repeat_edges() {
  const auto row = [this](int y) { return buffer_->data[0] + ptrdiff_t{y} * buffer_->linesize[0]; };
  if (width() != target_.width) {
    for (int y = 0; y < target_.height; ++y) row(y)[width() - 1] = row(y)[width() - 2];
  }
  if (height() != target_.height) std::memcpy(row(height() - 1), row(height() - 2), width());
}

}  // namespace warpenc::media
