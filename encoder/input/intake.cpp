#include "encoder/input/intake.h"

#include <algorithm>
#include <utility>

#include "cuda/kernels/input/denoise.h"
#include "cuda/kernels/input/ingest.h"
#include "encoder/input/rgb_matrix.h"

namespace warpenc {

Intake::Intake(const Config& config, runtime::Device& device, const Layout& layout, int threads,
               runtime::StageClock& clock)
    : config_(config),
      device_(device),
      layout_(layout),
      stream_(device.make_stream(runtime::Priority::kHigh, {"upload queue", 1})),
      stager_(device, *stream_, layout.packed_bytes(), threads, clock),
      recolourer_(config, device, *stream_),
      scaler_(config, device, *stream_) {}

InputPicture Intake::convert(const InputPicture& picture) {
  const Extent size{round_up(picture.size.width, 2), round_up(picture.size.height, 2)};
  ConvertRgb::Job job{picture.size, {},
                      *picture.rgb, *rgb_matrix(config_.colour),
                      size,         converted_.at_least(device_, size.start_of(3))};
  std::ranges::copy(picture.planes, job.channels);
  stream_->launch<ConvertRgb>(job);
  return InputPicture::packed(size, job.packed);
}

InputPicture Intake::denoise(const InputPicture& picture) {
  std::swap(denoised_[0], denoised_[1]);
  Denoise::Job job{
      picture.size, {}, config_.denoise, last_denoised_, denoised_[0].at_least(device_, layout_.packed_bytes())};
  std::ranges::copy(picture.planes, job.planes);
  stream_->launch<Denoise>(job);
  last_denoised_ = job.packed;
  return InputPicture::packed(picture.size, job.packed);
}

void Intake::take(const InputPicture& picture, SourceFrame& source) {
  if (picture.on_gpu && picture.first_of_batch) stream_->follow(picture.cuda_stream);
  InputPicture ready = picture.on_gpu ? picture : stager_.upload(picture);
  ready = ready.rgb ? convert(ready) : recolourer_.recolour(ready);
  if (ready.size != Extent{layout_.width, layout_.height}) ready = scaler_.scale(ready);
  if (config_.denoise > 0) ready = denoise(ready);
  stream_->launch<Ingest>(Ingest::Job{layout_, {ready.planes[0], ready.planes[1], ready.planes[2]}, source.picture});
  stream_->record(*source.ingested);
  if (picture.on_gpu && picture.last_of_batch) stream_->precede(picture.cuda_stream);
}

}  // namespace warpenc
