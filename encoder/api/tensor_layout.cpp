#include "encoder/api/tensor_layout.h"

#include <cmath>

#include "encoder/api/frame_layout.h"
#include "encoder/api/guard.h"
#include "encoder/base/text.h"
#include "encoder/input/rgb_matrix.h"

namespace warpenc::api {
namespace {

constexpr ptrdiff_t kMaxStride = ptrdiff_t{1} << 40;
constexpr int kMaxFrames = 1 << 22;

float span_of(const warpenc_tensor& tensor) {
  if (tensor.black != 0 || tensor.white != 0) return tensor.white - tensor.black;
  return tensor.type == WARPENC_SAMPLE_UINT8 ? UINT8_MAX : tensor.type == WARPENC_SAMPLE_UINT16 ? UINT16_MAX : 1;
}

void check_lossless(const warpenc_tensor& tensor, const Config& config) {
  if (tensor.channels != WARPENC_CHANNELS_GREY) {
    refuse_argument(
        "RGB cannot be coded without loss, since 4:2:0 halves its colour: give grey or YUV 4:2:0, or use a crf");
  }
  if (tensor.type != WARPENC_SAMPLE_UINT8 && tensor.type != WARPENC_SAMPLE_UINT16) {
    refuse_argument("floats cannot be coded without loss, since they would be rounded: give integers, or use a crf");
  }
  if (const int most = (1 << config.depth) - 1; span_of(tensor) > static_cast<float>(most)) {
    refuse_argument(
        formatted("the tensor's values span {}, and a lossless stream of {} bits holds 0 to {}: set its white, or "
                  "for values up to 1023 output-depth 10",
                  span_of(tensor), config.depth, most));
  }
  if (!config.colour.full_range.value_or(false)) {
    refuse_argument("grey in limited range would lose levels, and the stream is lossless: set range to full");
  }
}

RgbSamples read_samples(const warpenc_tensor& tensor) {
  check_range("the tensor's type", raw_value(tensor.type), WARPENC_SAMPLE_UINT8, WARPENC_SAMPLE_UINT16);
  const float gain = 16 * RgbSamples::kWhite / span_of(tensor);
  if (!std::isnormal(gain) || gain < 0) {
    refuse_argument(formatted("the tensor's black is {} and its white {}: use finite values that rise", tensor.black,
                              tensor.white));
  }
  return {static_cast<SampleType>(tensor.type), tensor.black, gain};
}

// A GPU faults on a sample that is not aligned.
void check_strides(const warpenc_tensor& tensor, int sample_bytes) {
  check_range("the tensor's frame_stride", tensor.frame_stride, -kMaxStride, kMaxStride);
  check_range("the tensor's channel_stride", tensor.channel_stride, -kMaxStride, kMaxStride);
  check_range("the tensor's row_stride", tensor.row_stride, -kMaxStride, kMaxStride);
  check_range("the tensor's pixel_stride", tensor.pixel_stride, -kMaxPitch, kMaxPitch);
  const ptrdiff_t all = reinterpret_cast<intptr_t>(tensor.data) | tensor.frame_stride | tensor.row_stride |
                        tensor.pixel_stride | tensor.channel_stride;
  if (all % sample_bytes != 0) {
    refuse_argument(
        formatted("the tensor's data and strides must be multiples of its sample's {} bytes", sample_bytes));
  }
}

}  // namespace

InputPicture read_tensor(const warpenc_tensor& tensor, const Config& config) {
  if (!rgb_matrix(config)) refuse_argument("a tensor needs a known colormatrix: open the encoder with rgb on");
  const uint8_t* data = &require(static_cast<const uint8_t*>(tensor.data), "the tensor's data");
  check_range("the tensor's frames", tensor.frames, 1, kMaxFrames);
  check_range("the tensor's channels", raw_value(tensor.channels), WARPENC_CHANNELS_RGB, WARPENC_CHANNELS_GREY);
  InputPicture picture;
  picture.on_gpu = is_on_gpu(tensor.memory);
  picture.cuda_stream = tensor.cuda_stream;
  picture.rgb = read_samples(tensor);
  if (config.lossless) check_lossless(tensor, config);
  picture.size = {tensor.width, tensor.height};
  const auto repeated = [&](int side) {
    return tensor.repeat_edge != 0 && side > 0 && side < INT32_MAX ? side + side % 2 : side;
  };
  check_size({repeated(tensor.width), repeated(tensor.height)}, config);
  check_strides(tensor, picture.sample_bytes());
  for (int colour = 0; colour < 3; ++colour) {
    const int channel = tensor.channels == WARPENC_CHANNELS_RGB   ? colour
                        : tensor.channels == WARPENC_CHANNELS_BGR ? 2 - colour
                                                                  : 0;
    picture.planes[colour] = {data + channel * tensor.channel_stride, tensor.row_stride,
                              static_cast<int>(tensor.pixel_stride)};
  }
  apply_crop(config, picture);
  return picture;
}

}  // namespace warpenc::api
