#include "python/frames.h"

#include <stdexcept>

namespace warpenc::python {

Frames::Frames(Tensor array, const std::array<int, 4>& axes, int channels, std::array<float, 2> range,
               CudaStream stream)
    : array_(std::move(array)), tensor_(array_.describe(axes)) {
  tensor_.channels = static_cast<warpenc_channels>(channels);
  tensor_.black = range[0];
  tensor_.white = range[1];
  tensor_.cuda_stream = reinterpret_cast<void*>(stream.value_or(0));
  tensor_.wait = !stream;
  tensor_.repeat_edge = 1;
}

void Frames::send(Encoder& encoder, int first, int count, const Stamp& stamp) const {
  if (first < 0 || count > tensor_.frames - first) throw std::out_of_range("the frames lie outside the tensor");
  warpenc_tensor part = tensor_;
  part.data = static_cast<const std::byte*>(part.data) + first * part.frame_stride;
  part.frames = count;
  part.pts = stamp.pts;
  part.duration = stamp.duration;
  part.force_keyframe = stamp.keyframe;
  encoder.send(part);
}

}  // namespace warpenc::python
