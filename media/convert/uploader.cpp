#include "media/convert/uploader.h"

#include "media/read/nvdec.h"

namespace warpenc::media {
namespace {

constexpr const char* kCannotUpload = "cannot copy a frame to the GPU";

}  // namespace

void Uploader::make_buffer(const AVFrame& model) {
  const std::unique_ptr<AVBufferRef, void (*)(AVBufferRef*)> pool(allocated(av_hwframe_ctx_alloc(gpu_)),
                                                                  [](AVBufferRef* used) { av_buffer_unref(&used); });
  auto& frames = *reinterpret_cast<AVHWFramesContext*>(pool->data);
  frames.format = AV_PIX_FMT_CUDA;
  frames.sw_format = static_cast<AVPixelFormat>(model.format);
  frames.width = model.width;
  frames.height = model.height;
  check(av_hwframe_ctx_init(pool.get()), kCannotUpload);
  buffer_ = own(av_frame_alloc());
  check(av_hwframe_get_buffer(pool.get(), buffer_.get(), 0), kCannotUpload);
}

// One buffer is enough, since the copy is queued behind the encoders' reads of the frame before.
warpenc_frame Uploader::upload(warpenc_frame frame) {
  if (gpu_ == nullptr || frame.memory != WARPENC_MEMORY_HOST || frame.format != WARPENC_FORMAT_I420) return frame;
  const auto host = own(av_frame_alloc());
  host->format = AV_PIX_FMT_YUV420P;
  host->width = frame.width;
  host->height = frame.height;
  for (int plane = 0; plane < 3; ++plane) {
    if (frame.pitches[plane] < 0) return frame;
    host->data[plane] = static_cast<uint8_t*>(frame.planes[plane]);
    host->linesize[plane] = static_cast<int>(frame.pitches[plane]);
  }
  if (!buffer_) make_buffer(*host);
  check(av_hwframe_transfer_data(buffer_.get(), host.get(), 0), kCannotUpload);
  frame.memory = WARPENC_MEMORY_CUDA;
  frame.cuda_stream = decoding_stream();
  for (int plane = 0; plane < 3; ++plane) {
    frame.planes[plane] = buffer_->data[plane];
    frame.pitches[plane] = buffer_->linesize[plane];
  }
  return frame;
}

}  // namespace warpenc::media
