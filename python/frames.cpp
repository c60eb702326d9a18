#include "python/frames.h"

#include <stdexcept>

namespace warpenc::python {

Frames::Frames(Tensor array, const std::array<int, 4>& axes, int channels, std::array<float, 2> range,
               CudaStream stream)
    : planes_{{std::move(array), 0, 0, 0}} {
  warpenc_tensor& tensor = model_.emplace<warpenc_tensor>(std::get<Tensor>(planes_[0]).describe(axes));
  count_ = tensor.frames;
  tensor.channels = static_cast<warpenc_channels>(channels);
  tensor.black = range[0];
  tensor.white = range[1];
  tensor.cuda_stream = reinterpret_cast<void*>(stream.value_or(0));
  tensor.wait = !stream;
  tensor.repeat_edge = 1;
}

Frames::Frames(std::vector<Plane> planes, int format, int count, std::array<int, 2> size, std::array<int, 4> colour,
               CudaStream stream)
    : planes_(std::move(planes)), count_(count) {
  warpenc_frame& frame = model_.emplace<warpenc_frame>(sized<warpenc_frame>());
  frame.format = static_cast<warpenc_format>(format);
  frame.memory = std::get<Tensor>(planes_.at(0)).memory();
  frame.width = size[0];
  frame.height = size[1];
  frame.colour = {colour[0], colour[1], colour[2], static_cast<warpenc_range>(colour[3]), 0};
  frame.cuda_stream = reinterpret_cast<void*>(stream.value_or(0));
}

void Frames::send(Encoder& encoder, int first, int count, const Stamp& stamp) const {
  if (first < 0 || count > count_ - first) throw std::out_of_range("the frames lie outside the tensor");
  if (const auto* whole = std::get_if<warpenc_tensor>(&model_)) {
    warpenc_tensor part = *whole;
    part.data = static_cast<const std::byte*>(part.data) + first * part.frame_stride;
    part.frames = count;
    part.pts = stamp.pts;
    part.duration = stamp.duration;
    part.force_keyframe = stamp.keyframe;
    encoder.send(part);
    return;
  }
  for (int index = 0; index < count; ++index) {
    auto frame = std::get<warpenc_frame>(model_);
    for (int plane = 0; const auto& [array, offset, pitch, frame_stride] : planes_) {
      frame.planes[plane] = const_cast<std::byte*>(array.data() + offset + (first + index) * frame_stride);
      frame.pitches[plane++] = pitch;
    }
    frame.pts = static_cast<int64_t>(stamp.pts + __int128{index} * stamp.duration);
    frame.duration = stamp.duration;
    frame.force_keyframe = stamp.keyframe && index == 0;
    encoder.send(frame);
  }
}

}  // namespace warpenc::python
