#include "media/transcode/encoding.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "media/base/errors.h"

namespace warpenc::media {
namespace {

// The library has one status for a bad choice and for a picture that is too large. Only the first fails at any size.
bool are_choices_bad(Settings& settings) {
  try {
    const Encoder trial(settings.set("width", 16).set("height", 16).set_log({}));
    return false;
  } catch (const Error& error) {
    return error.status() == WARPENC_ERROR_SETTING;
  }
}

Size corner_of(const Crop& crop, const VideoFormat& source) {
  return crop.corner.value_or(
      Size{(source.width - crop.size.width) / 4 * 2, (source.height - crop.size.height) / 4 * 2});
}

// As with ffmpeg, a size of another shape changes the shape of the pixels, and so the picture keeps its own.
void scale(Size size, VideoFormat& format) {
  constexpr double kUnnoticed = 0.01;
  const auto following = [](int64_t side, int from, int to) {
    return 2 * std::max<int>(1, (side * to + from) / (2 * from));
  };
  if (format.is_sideways) std::swap(size.width, size.height);
  const bool follows = size.width < 0 || size.height < 0;
  if (size.width < 0) size.width = following(format.width, format.height, size.height);
  if (size.height < 0) size.height = following(format.height, format.width, size.width);
  const AVRational stretch = av_div_q({format.width, format.height}, {size.width, size.height});
  if (!follows && std::abs(av_q2d(stretch) - 1) > kUnnoticed) {
    format.sample_aspect =
        storable_aspect(format.sample_aspect.num > 0 ? av_mul_q(format.sample_aspect, stretch) : stretch);
  }
  format.width = size.width;
  format.height = size.height;
}

}  // namespace

VideoFormat output_format(const Job& job, const VideoFormat& source) {
  VideoFormat format = source;
  if (const auto& crop = job.crop) {
    const Size corner = corner_of(*crop, source);
    format.width = crop->size.width;
    format.height = crop->size.height;
    if (std::max(corner.width, 0) + format.width > source.width ||
        std::max(corner.height, 0) + format.height > source.height) {
      throw std::runtime_error(fmt::format("a crop of {}x{} at {},{} does not fit this {}x{} video", format.width,
                                           format.height, corner.width, corner.height, source.width, source.height));
    }
  }
  if (job.scale) scale(*job.scale, format);
  return format;
}

Encoder open_encoder(const Job& job, const VideoFormat& source, const std::string& device, Listener& listener) {
  const VideoFormat format = output_format(job, source);
  Settings settings;
  for (const auto& [key, value] : job.settings) settings.set(key, value);
  if (job.pass_text) settings.set_pass_text(*job.pass_text);
  settings.set("device", device).set("scale", job.scale.has_value());
  if (const auto& crop = job.crop) {
    const Size corner = corner_of(*crop, source);
    settings.set("crop", fmt::format("{}:{}:{}:{}", crop->size.width, crop->size.height, corner.width, corner.height));
  }
  settings.set_log([&listener](warpenc_log_level, const char* message) { listener.notice(message); });
  bool described = false;
  try {
    describe_input(format, settings);
    described = true;
    return Encoder(settings);
  } catch (const Error& error) {
    if (error.status() != WARPENC_ERROR_SETTING) throw;
    if (described && are_choices_bad(settings)) throw UsageError(error.what());
    throw std::runtime_error(
        fmt::format("cannot encode this {}x{} video: {}", format.width, format.height, error.what()));
  }
}

std::vector<StageTime> encode(Source& source, Encoder& encoder, const std::function<bool(int64_t)>& goes_on,
                              const PacketSink& sink) {
  const auto drain = [&] {
    while (const auto packet = encoder.receive()) sink(*packet);
  };
  source.feed(encoder, goes_on, drain);
  encoder.flush();
  drain();
  std::vector<StageTime> stages = source.stage_times();
  for (const warpenc_stage_time& stage : encoder.stage_times()) {
    stages.push_back({stage.name, stage.resource, stage.seconds, stage.parallelism});
  }
  return stages;
}

}  // namespace warpenc::media
