#include "media/convert/converter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include "media/convert/deep_rgb.h"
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

// 0 and 3 are reserved, or RGB's matrix. FFmpeg numbers its own additions above the eight bits that H.264 has.
template <class Tag>
Tag usable(Tag tag) {
  const int code_point = tag;
  return code_point == 0 || code_point == 3 || code_point > UINT8_MAX ? static_cast<Tag>(AVCOL_PRI_UNSPECIFIED) : tag;
}

// YUV keeps its matrix and range. RGB becomes BT.709 limited, which players assume.
ColourTags tags_after_conversion(const AVFrame& frame) {
  ColourTags tags{usable(frame.color_primaries), usable(frame.color_trc), usable(frame.colorspace), range_of(frame),
                  frame.chroma_location};
  if (is_xyz(frame.format)) tags = {};
  if (is_hdr(tags.transfer) && tags.primaries == AVCOL_PRI_UNSPECIFIED) tags.primaries = AVCOL_PRI_BT2020;
  if (is_hdr(tags.transfer) && tags.matrix == AVCOL_SPC_UNSPECIFIED) tags.matrix = AVCOL_SPC_BT2020_NCL;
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

// 0 where it is not stated.
int peak_nits_of(const AVFrame& frame) {
  const auto data = side_data(frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
  if (data.empty()) return 0;
  return static_cast<int>(
      std::min<unsigned>(reinterpret_cast<const AVContentLightMetadata*>(data.data())->MaxCLL, UINT16_MAX));
}

// Nothing for one that the encoder does not take.
std::optional<warpenc_format> encoders_format(AVPixelFormat format) {
  if (format == AV_PIX_FMT_YUV420P || format == AV_PIX_FMT_YUVJ420P) return WARPENC_FORMAT_I420;
  if (format == AV_PIX_FMT_NV12) return WARPENC_FORMAT_NV12;
  if (format == AV_PIX_FMT_YUV420P10LE) return WARPENC_FORMAT_I010;
  if (format == AV_PIX_FMT_P010LE) return WARPENC_FORMAT_P010;
  return std::nullopt;
}

warpenc_frame view_of(const AVFrame& frame, int width, int height) {
  auto view = sized<warpenc_frame>();
  view.format = *encoders_format(samples_format(frame));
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
AvPtr<AVFrame> make_buffer(Size size, AVPixelFormat format) {
  auto buffer = own(av_frame_alloc());
  buffer->format = format;
  buffer->width = (size.width + 1) & ~1;
  buffer->height = (size.height + 1) & ~1;
  check(av_frame_get_buffer(buffer.get(), 0), "cannot convert a frame");
  buffer->width = size.width;
  buffer->height = size.height;
  return buffer;
}

}  // namespace

Converter::Converter(const AVFrame& first, int depth)
    : colour_(tags_after_conversion(first)),
      peak_nits_(peak_nits_of(first)),
      size_{first.width, first.height},
      shape_(shape_of(first)),
      depth_(depth) {}

bool Converter::is_like_first(const AVFrame& frame) const {
  return Size{frame.width, frame.height} == size_ && layout_of(frame).fitted == size_;
}

warpenc_frame Converter::convert(const AVFrame& decoded, bool to_gpu) {
  const bool may_stay = to_gpu && is_ready(layout_of(decoded));
  fetched_ = decoded.hw_frames_ctx != nullptr && !may_stay ? on_host(decoded) : nullptr;
  if (depth_ > 8 && is_deep_rgb(decoded.format))
    fetched_ = deep_rgb_to_yuv(decoded, tags_after_conversion(decoded).matrix);
  const AVFrame& frame = fetched_ ? *fetched_ : decoded;
  const Layout layout = layout_of(frame);
  if (!is_ready(layout)) {
    if (scaler_source_ != layout) make_scaler(layout);
    check(sws_scale_frame(scaler_.get(), inset_ ? inset_.get() : buffer_.get(), &frame), "cannot convert a frame");
    if (inset_) copy_to_middle(*inset_, *buffer_, layout.range);
    repeat_edges();
  }
  warpenc_frame view = view_of(is_ready(layout) ? frame : *buffer_, width(), height());
  describe_colour(decoded, view);
  return view;
}

// The encoder takes an unspecified tag to be the first frame's, but a frame that has lost its tags is ordinary video.
// A matrix that has not changed goes unsaid, so that a stream which is to stay untagged is not converted by its size.
void Converter::describe_colour(const AVFrame& decoded, warpenc_frame& view) const {
  const ColourTags tags = tags_after_conversion(decoded);
  view.colour = {tags.primaries == AVCOL_PRI_UNSPECIFIED ? AVCOL_PRI_BT709 : tags.primaries,
                 tags.transfer == AVCOL_TRC_UNSPECIFIED ? AVCOL_TRC_BT709 : tags.transfer,
                 tags.matrix == colour_.matrix ? AVCOL_SPC_UNSPECIFIED : tags.matrix,
                 tags.range == AVCOL_RANGE_JPEG ? WARPENC_RANGE_FULL : WARPENC_RANGE_LIMITED, tags.chroma_location};
  view.peak_nits = peak_nits_of(decoded) > 0 ? peak_nits_of(decoded) : peak_nits_;
  const auto profile = side_data(decoded, AV_FRAME_DATA_ICC_PROFILE);
  view.icc_profile = profile.data();
  view.icc_profile_size = profile.size();
}

Converter::Layout Converter::layout_of(const AVFrame& frame) const {
  const ColourTags tags = tags_after_conversion(frame);
  return {frame.width, frame.height, samples_format(frame),
          tags.matrix, tags.range,   fit_inside(size_, shape_, shape_of(frame))};
}

bool Converter::is_ready(const Layout& layout) const {
  const Size even{width(), height()};
  return encoders_format(layout.format) && Size{layout.width, layout.height} == even && layout.fitted == even;
}

void Converter::make_scaler(const Layout& source) {
  // swscale takes all grey for full range. It leaves the values alone only if told that the target is so too.
  const int target_range = source.range == AVCOL_RANGE_JPEG || is_grey(source.format);
  const int source_range = target_range != 0 || is_rgb(source.format);
  // RGB of 8 bits has more shades than YUV of as many.
  const bool is_deep = describe(source.format).comp[0].depth > 8 || (depth_ > 8 && is_rgb(source.format));
  const AVPixelFormat format = is_deep ? AV_PIX_FMT_YUV420P10LE : AV_PIX_FMT_YUV420P;
  const std::string action = fmt::format("cannot convert from {}", describe(source.format).name);

  scaler_ = own(sws_alloc_context());
  const auto set = [&](const char* key, int value) { check(av_opt_set_int(scaler_.get(), key, value, 0), action); };
  set("srcw", source.width);
  set("srch", source.height);
  set("src_format", source.format);
  set("src_range", source_range);
  set("dstw", source.fitted.width);
  set("dsth", source.fitted.height);
  set("dst_format", format);
  set("dst_range", target_range);
  set("sws_flags", kScalerFlags);
  set("threads", 0);
  if (has_full_width_chroma(source.format)) set("dst_h_chr_pos", 0);
  check(sws_init_context(scaler_.get(), nullptr, nullptr), action);
  // Its result is of no use: from YUV to YUV, some versions report a failure after doing what was asked.
  constexpr int kUnity = 1 << 16;
  const int* matrix = sws_getCoefficients(source.matrix);
  sws_setColorspaceDetails(scaler_.get(), matrix, source_range, matrix, target_range, 0, kUnity, kUnity);
  scaler_source_ = source;
  buffer_ = make_buffer(size_, format);
  inset_ = source.fitted == size_ ? nullptr : make_buffer(source.fitted, format);
}

// Only luma lacks a row or column: the chroma of an odd side is rounded up.
void Converter::repeat_edges() {
  const ptrdiff_t step = describe(buffer_->format).comp[0].step;
  const auto at = [&](int x, int y) { return buffer_->data[0] + ptrdiff_t{y} * buffer_->linesize[0] + x * step; };
  if (width() != size_.width) {
    for (int y = 0; y < size_.height; ++y) std::memcpy(at(width() - 1, y), at(width() - 2, y), step);
  }
  if (height() != size_.height) std::memcpy(at(0, height() - 1), at(0, height() - 2), width() * step);
}

}  // namespace warpenc::media
