#include "tests/conformance/colour_patches.h"

#include <cmath>

namespace warpenc::test {
namespace {

constexpr int kPatchSide = 16;

// By BT.2087's matrix.
Colour3 bt2020_nits(const Colour3& rgb) {
  const auto [r, g, b] = Colour3{std::pow(rgb[0], 2.4), std::pow(rgb[1], 2.4), std::pow(rgb[2], 2.4)};
  return {203 * (0.6274 * r + 0.3293 * g + 0.0433 * b), 203 * (0.0691 * r + 0.9195 * g + 0.0114 * b),
          203 * (0.0164 * r + 0.0880 * g + 0.8956 * b)};
}

}  // namespace

Colour3 ycbcr_of(const Colour3& rgb, int matrix, bool full_range) {
  const double red = matrix == 1 ? 0.2126 : matrix == 9 ? 0.2627 : 0.299;
  const double blue = matrix == 1 ? 0.0722 : matrix == 9 ? 0.0593 : 0.114;
  const double luma = red * rgb[0] + (1 - red - blue) * rgb[1] + blue * rgb[2];
  const double reach = full_range ? 127.5 : 112;
  return {full_range ? 255 * luma : 16 + 219 * luma, 128 + reach * (rgb[2] - luma) / (1 - blue),
          128 + reach * (rgb[0] - luma) / (1 - red)};
}

Colour3 as_pq(const Colour3& rgb) {
  Colour3 signal = bt2020_nits(rgb);
  for (double& each : signal) {
    const double root = std::pow(each / 10000, 0.1593017578125);
    each = std::pow((0.8359375 + 18.8515625 * root) / (1 + 18.6875 * root), 78.84375);
  }
  return ycbcr_of(signal, 9);
}

Colour3 as_hlg(const Colour3& rgb) {
  Colour3 signal = bt2020_nits(rgb);
  const double luminance = (0.2627 * signal[0] + 0.6780 * signal[1] + 0.0593 * signal[2]) / 1000;
  for (double& each : signal) {
    const double scene = luminance > 0 ? each / 1000 * std::pow(luminance, -0.2 / 1.2) : 0;
    each = scene <= 1.0 / 12 ? std::sqrt(3 * scene) : 0.17883277 * std::log(12 * scene - 0.28466892) + 0.55991073;
  }
  return ycbcr_of(signal, 9);
}

PaintedFrame::PaintedFrame(warpenc_format format, int width, int height,
                           const std::function<double(int, int, int)>& level) {
  const bool planar = format == WARPENC_FORMAT_I420 || format == WARPENC_FORMAT_I010;
  const int bytes = format == WARPENC_FORMAT_I010 || format == WARPENC_FORMAT_P010 ? 2 : 1;
  frame.format = format;
  frame.width = width;
  frame.height = height;
  for (int plane = 0; plane < (planar ? 3 : 2); ++plane) {
    const int channels = plane > 0 && !planar ? 2 : 1;
    const int columns = plane == 0 ? width : (width + 1) / 2 * channels;
    const int rows = plane == 0 ? height : (height + 1) / 2;
    std::vector<uint8_t>& memory = planes_[plane] = {0};
    for (int i = 0; i < columns * rows; ++i) {
      const double value = level(plane + i % channels, i % columns / channels, i / columns);
      const long stored = bytes == 1 ? std::lround(std::fmin(value, 255)) : std::lround(4 * value) << (planar ? 0 : 6);
      for (int byte = 0; byte < bytes; ++byte) memory.push_back(static_cast<uint8_t>(stored >> (8 * byte)));
    }
    frame.planes[plane] = memory.data() + 1;
    frame.pitches[plane] = columns * bytes;
  }
}

PaintedFrame::PaintedFrame(warpenc_format format, const std::vector<Colour3>& patches)
    : PaintedFrame(format, kPatchSide * static_cast<int>(patches.size()), kPatchSide,
                   [&](int plane, int x, int) { return patches[(plane == 0 ? x : 2 * x) / kPatchSide][plane]; }) {}

Stream encode_finely(std::vector<warpenc_frame> frames, const Options& options) {
  const auto side = [&](const char* key, int of_frame) {
    return options.contains(key) ? std::stoi(options.at(key)) : of_frame / 2 * 2;
  };
  Recorder recorder({Content::kFlat, side("width", frames[0].width), side("height", frames[0].height), 0},
                    with({{"qp", "1"}, {"preset", "ultrafast"}, {"keyint", "1"}}, options));
  for (int64_t pts = 0; warpenc_frame & frame : frames) {
    frame.pts = pts++;
    recorder.send(frame);
  }
  return recorder.finish();
}

Colour3 patch_of(const Picture& picture, int index) {
  Colour3 mean{};
  for (int plane = 0; plane < 3; ++plane) {
    const int side = plane == 0 ? kPatchSide : kPatchSide / 2;
    const int first = side / 2 - 2;
    for (int y = first; y < first + 4; ++y) {
      for (int x = first; x < first + 4; ++x) mean[plane] += picture.row(plane, y)[index * side + x] / 16.0;
    }
  }
  return mean;
}

testing::AssertionResult shows(const Picture& picture, const std::vector<Colour3>& patches, double tolerance) {
  for (int index = 0; index < std::ssize(patches); ++index) {
    const Colour3 actual = patch_of(picture, index);
    for (int plane = 0; plane < 3; ++plane) {
      if (std::abs(actual[plane] - patches[index][plane]) <= tolerance) continue;
      return testing::AssertionFailure() << "patch " << index << " is " << testing::PrintToString(actual) << ", not "
                                         << testing::PrintToString(patches[index]);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace warpenc::test
