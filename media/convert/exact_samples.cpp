#include "media/convert/exact_samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include "media/convert/pixel_format.h"

namespace warpenc::media {
namespace {

constexpr int kDeepest = 10;

[[noreturn]] void refuse(const std::string& name, int format, const std::string& cause) {
  throw std::runtime_error(
      fmt::format("cannot encode {} without loss: it is {}, {}", name, describe(format).name, cause));
}

// Empty if there is none.
std::string cause_of_loss(int format, int depth) {
  const AVPixFmtDescriptor& layout = describe(format);
  const auto or_crf = [](const std::string& cause) { return cause + ": use a crf from 1"; };
  if (is_rgb(format)) return or_crf("and RGB does not survive 4:2:0");
  if ((layout.flags & AV_PIX_FMT_FLAG_ALPHA) != 0) return or_crf("and the stream has no alpha");
  if (is_float(format)) return or_crf("and floats would be rounded");
  if (is_grey(format)) return "";
  if (layout.log2_chroma_w != 1 || layout.log2_chroma_h != 1) return or_crf("and the stream's chroma is 4:2:0");
  if (layout.comp[0].depth > kDeepest) return or_crf("and the stream has at most 10 bits");
  if (layout.comp[0].depth > depth) return "and the stream has 8 bits: set output-depth to 10";
  return "";
}

AvPtr<AVFrame> renumbered(const AVFrame& grey, int depth, const std::string& name) {
  constexpr const char* kCannotCopy = "cannot copy a frame";
  auto result = own(av_frame_alloc());
  result->format = depth > 8 ? AV_PIX_FMT_GRAY10 : AV_PIX_FMT_GRAY8;
  result->width = grey.width;
  result->height = grey.height;
  check(av_frame_get_buffer(result.get(), 0), kCannotCopy);
  check(av_frame_copy_props(result.get(), &grey), kCannotCopy);
  const int most = (1 << depth) - 1;
  std::array<const uint8_t*, 4> planes{grey.data[0]};
  std::vector<uint32_t> row(grey.width);
  for (int y = 0; y < grey.height; ++y) {
    av_read_image_line2(row.data(), planes.data(), grey.linesize, &describe(grey.format), 0, y, 0, grey.width, 0,
                        sizeof(uint32_t));
    if (const uint32_t greatest = std::ranges::max(row); greatest > static_cast<uint32_t>(most)) {
      refuse(name, grey.format,
             fmt::format("with the value {}, and a stream of {} bits holds 0 to {}", greatest, depth, most));
    }
    uint8_t* to = result->data[0] + ptrdiff_t{y} * result->linesize[0];
    if (depth > 8) {
      std::ranges::copy(row, reinterpret_cast<uint16_t*>(to));
    } else {
      std::ranges::copy(row, to);
    }
  }
  return result;
}

}  // namespace

int exact_depth(const AVFrame& frame) { return describe(samples_format(frame)).comp[0].depth > 8 ? kDeepest : 8; }

AvPtr<AVFrame> with_exact_samples(AvPtr<AVFrame> frame, int depth, const std::string& name) {
  const AVPixelFormat format = samples_format(*frame);
  if (const std::string cause = cause_of_loss(format, depth); !cause.empty()) refuse(name, format, cause);
  if (!is_grey(format)) return frame;
  frame->color_range = AVCOL_RANGE_JPEG;
  frame->colorspace = AVCOL_SPC_UNSPECIFIED;  // From BT.709, a reader's libswscale would make grey by way of RGB.
  const int bits = describe(format).comp[0].depth;
  // One bit is no number, but black or white.
  return bits == 1 || (bits == 8 && depth == 8) ? std::move(frame) : renumbered(*frame, depth, name);
}

}  // namespace warpenc::media
