// Copies frames to a GPU, for several encoders to read there.
#pragma once

#include "media/base/libav.h"
#include "warpenc/warpenc.h"

namespace warpenc::media {

class Uploader {
 public:
  // `gpu` is from decoding_device. With none, all frames stay where they are.
  explicit Uploader(AVBufferRef* gpu) : gpu_(gpu) {}

  // The result is valid until the next call. Frames that are there already, and those of 10 bits, stay as they are.
  warpenc_frame upload(warpenc_frame frame);

 private:
  void make_buffer(const AVFrame& model);

  AVBufferRef* gpu_;
  AvPtr<AVFrame> buffer_;
};

}  // namespace warpenc::media
