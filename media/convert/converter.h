// Brings decoded frames to 4:2:0 of 8 or 10 bits with even sides, and to the size and shape of the first. Their colour
// is only described: the encoder converts it.
#pragma once

#include <optional>

#include "media/base/libav.h"
#include "media/base/video_format.h"
#include "warpenc/warpenc.h"

namespace warpenc::media {

class Converter {
 public:
  // `depth` is the stream's.
  Converter(const AVFrame& first, int depth);
  // To the same target, for another thread.
  Converter(const Converter& other)
      : colour_(other.colour_),
        peak_nits_(other.peak_nits_),
        size_(other.size_),
        shape_(other.shape_),
        depth_(other.depth_) {}
  Converter& operator=(const Converter&) = delete;

  [[nodiscard]] int width() const { return (size_.width + 1) & ~1; }
  [[nodiscard]] int height() const { return (size_.height + 1) & ~1; }

  // Whether a frame has the size and the shape of the first.
  [[nodiscard]] bool is_like_first(const AVFrame& frame) const;

  // What the first frame's converted samples are.
  [[nodiscard]] const ColourTags& colour() const { return colour_; }

  // The result points into `decoded` and, if that needs conversion, into a buffer that the next call overwrites.
  // Only with `to_gpu` may it be in GPU memory.
  warpenc_frame convert(const AVFrame& decoded, bool to_gpu);

 private:
  struct Layout {
    int width;
    int height;
    AVPixelFormat format;
    AVColorSpace matrix;  // Of the result, as is the range.
    AVColorRange range;
    Size fitted;  // How much of the target it fills.
    bool operator==(const Layout&) const = default;
  };

  [[nodiscard]] Layout layout_of(const AVFrame& frame) const;
  [[nodiscard]] bool is_ready(const Layout& layout) const;
  void make_scaler(const Layout& source);
  void repeat_edges();
  void describe_colour(const AVFrame& decoded, warpenc_frame& view) const;

  ColourTags colour_;
  int peak_nits_;
  Size size_;  // The first frame's, which may be odd.
  double shape_;
  int depth_;
  std::optional<Layout> scaler_source_;
  AvPtr<SwsContext> scaler_;
  AvPtr<AVFrame> buffer_;
  AvPtr<AVFrame> inset_;    // For a picture that does not fill the target.
  AvPtr<AVFrame> fetched_;  // From the GPU, or made of deep RGB.
};

}  // namespace warpenc::media
