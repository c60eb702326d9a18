#include "media/convert/transparency.h"

#include <algorithm>
#include <vector>

#include "media/convert/pixel_format.h"

namespace warpenc::media {
namespace {

constexpr const char* kCannotFlatten = "cannot lay a frame over black";

void darken_palette(AVFrame& frame) {
  check(av_frame_make_writable(&frame), kCannotFlatten);
  for (uint32_t& colour : std::span(reinterpret_cast<uint32_t*>(frame.data[1]), AVPALETTE_COUNT)) {
    uint32_t darkened = 0xFF000000;
    for (const int shift : {0, 8, 16}) darkened |= ((colour >> shift & 0xFF) * (colour >> 24) + 127) / 255 << shift;
    colour = darkened;
  }
}

// One component of a frame, in samples of one byte or two.
template <bool kWide>
class Component {
 public:
  Component(const AVFrame& frame, int index)
      : layout_(describe(frame.format).comp[index]),
        start_(frame.data[layout_.plane] + layout_.offset),
        pitch_(frame.linesize[layout_.plane]),
        high_((describe(frame.format).flags & AV_PIX_FMT_FLAG_BE) != 0 ? 0 : 1) {}

  [[nodiscard]] int depth() const { return layout_.depth; }

  [[nodiscard]] int get(int x, int y) const {
    const uint8_t* sample = at(x, y);
    return (kWide ? sample[high_] << 8 | sample[1 - high_] : *sample) >> layout_.shift;
  }

  void set(int x, int y, int value) const {
    uint8_t* sample = at(x, y);
    value <<= layout_.shift;
    if (kWide) sample[high_] = value >> 8;
    sample[kWide ? 1 - high_ : 0] = value & 0xFF;
  }

 private:
  [[nodiscard]] uint8_t* at(int x, int y) const { return start_ + y * pitch_ + x * layout_.step; }

  AVComponentDescriptor layout_;
  uint8_t* start_;
  ptrdiff_t pitch_;
  int high_;  // Which of two bytes.
};

template <bool kWide>
bool is_opaque(const AVFrame& frame) {
  const Component<kWide> alpha(frame, describe(frame.format).nb_components - 1);
  int common = (1 << alpha.depth()) - 1;
  const int opaque = common;
  for (int y = 0; y < frame.height && common == opaque; ++y) {
    for (int x = 0; x < frame.width; ++x) common &= alpha.get(x, y);
  }
  return common == opaque;
}

template <bool kWide>
void darken_component(AVFrame& frame, int index) {
  const AVPixFmtDescriptor& format = describe(frame.format);
  const Component<kWide> alpha(frame, format.nb_components - 1);
  const Component<kWide> samples(frame, index);
  const bool is_chroma = index > 0 && !is_rgb(frame.format);
  const bool is_limited = !is_rgb(frame.format) && range_of(frame) != AVCOL_RANGE_JPEG;
  const int64_t black = (is_chroma ? 128 : is_limited ? 16 : 0) << (samples.depth() - 8);
  const int64_t opaque = (1 << alpha.depth()) - 1;
  const int across = is_chroma ? format.log2_chroma_w : 0;
  const int down = is_chroma ? format.log2_chroma_h : 0;
  for (int y = 0; y << down < frame.height; ++y) {
    const int last_y = std::min((y + 1) << down, frame.height) - 1;
    for (int x = 0; x << across < frame.width; ++x) {
      // Subsampled chroma goes by two opposite corners of its block.
      const int last_x = std::min((x + 1) << across, frame.width) - 1;
      const int64_t share =
          std::min<int64_t>((alpha.get(x << across, y << down) + alpha.get(last_x, last_y) + 1) / 2, opaque);
      if (share < opaque)
        samples.set(x, y, (samples.get(x, y) * share + black * (opaque - share) + opaque / 2) / opaque);
    }
  }
}

template <bool kWide>
void darken(AVFrame& frame) {
  if (is_opaque<kWide>(frame)) return;
  check(av_frame_make_writable(&frame), kCannotFlatten);
  for (int index = 0; index + 1 < describe(frame.format).nb_components; ++index) darken_component<kWide>(frame, index);
}

// Then dropping the alpha is all that it takes. Renderers write their floats so.
bool is_premultiplied(const AVFrame& frame) {
#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(60, 26, 100)
  if (frame.alpha_mode == AVALPHA_MODE_PREMULTIPLIED) return true;
#endif
  return is_float(frame.format);
}

}  // namespace

void lay_over_black(AVFrame& frame) {
  const AVPixFmtDescriptor& format = describe(frame.format);
  if (frame.format == AV_PIX_FMT_PAL8) return darken_palette(frame);
  if ((format.flags & AV_PIX_FMT_FLAG_ALPHA) == 0 || is_premultiplied(frame) || format.comp[0].depth > 16) return;
  format.comp[0].depth > 8 ? darken<true>(frame) : darken<false>(frame);
}

}  // namespace warpenc::media
