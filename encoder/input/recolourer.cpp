#include "encoder/input/recolourer.h"

#include <algorithm>

namespace warpenc {

void Recolourer::plan(const colour::Source& source, runtime::Stream& stream) {
  const std::optional<colour::Conversion> conversion = colour::plan_conversion(source, config_);
  planned_for_ = source;
  job_.reset();
  if (!conversion) return;
  Recolour::Job& job = job_.emplace();
  job.stored = source.depth;
  job.depth = config_.depth;
  job.site_x = source.tags.chroma_site_x();
  job.site_y = source.tags.chroma_site_y();
  job.map = conversion->map;
  if (!conversion->light) return;
  LightPath* on_device = light_.at_least(device_, 1);
  stream.upload(on_device, conversion->light.get(), sizeof(LightPath));
  stream.finish();
  job.light = on_device;
}

InputPicture Recolourer::recolour(const InputPicture& picture, runtime::Stream& stream) {
  if (picture.colour != planned_for_) plan(picture.colour, stream);
  if (!job_) return picture;
  job_->size = picture.size;
  std::ranges::copy(picture.planes, job_->planes);
  job_->packed = packed_.at_least(device_, size_t{1} * bytes_of_depth(config_.depth) * picture.size.start_of(3));
  stream.launch<Recolour>(*job_);
  return InputPicture::packed(picture.size, config_.depth, job_->packed);
}

}  // namespace warpenc
