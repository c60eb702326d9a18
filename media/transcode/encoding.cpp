#include "media/transcode/encoding.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "media/base/errors.h"
#include "media/base/hdr_metadata.h"

namespace warpenc::media {
namespace {

void check_choices(const Job& job) {
  try {
    job.choices().check();
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

Size corner_of(const Crop& crop, const VideoFormat& source) {
  return crop.corner.value_or(
      Size{(source.width - crop.size.width) / 4 * 2, (source.height - crop.size.height) / 4 * 2});
}

// As with ffmpeg, a size of another shape changes the shape of the pixels, and so the picture keeps its own.
void scale(Size size, double unnoticed, VideoFormat& format) {
  const auto following = [](int64_t side, int from, int to) {
    return 2 * std::max<int>(1, (side * to + from) / (2 * from));
  };
  if (format.is_sideways) std::swap(size.width, size.height);
  const bool follows = size.width < 0 || size.height < 0;
  if (size.width < 0) size.width = following(format.width, format.height, size.height);
  if (size.height < 0) size.height = following(format.height, format.width, size.width);
  const AVRational stretch = av_div_q({format.width, format.height}, {size.width, size.height});
  if (!follows && std::abs(av_q2d(stretch) - 1) > unnoticed) {
    format.sample_aspect =
        storable_aspect(format.sample_aspect.num > 0 ? av_mul_q(format.sample_aspect, stretch) : stretch);
  }
  format.width = size.width;
  format.height = size.height;
}

// Untagged video stays so only where every player will take it for what it took the input for.
void tag_inferred_matrix(Size before, bool always, VideoFormat& format) {
  const auto is_sd = [](Size size) { return size.width <= 1024 && size.height <= 576; };
  const auto is_hd = [](Size size) { return size.width >= 1280 && size.height >= 720; };
  const Size after{format.width, format.height};
  const bool same_size = after == Size{(before.width + 1) & ~1, (before.height + 1) & ~1};
  ColourTags& colour = format.colour;
  if (!always && (same_size || (is_sd(before) && is_sd(after)) || (is_hd(before) && is_hd(after)))) {
    colour.matrix = AVCOL_SPC_UNSPECIFIED;
    return;
  }
  // Some players heed a matrix only if the rest is tagged too.
  const bool was_hd = colour.matrix == AVCOL_SPC_BT709;
  const AVColorPrimaries of_sd = before.height == 576 ? AVCOL_PRI_BT470BG : AVCOL_PRI_SMPTE170M;
  if (colour.primaries == AVCOL_PRI_UNSPECIFIED) colour.primaries = was_hd ? AVCOL_PRI_BT709 : of_sd;
  if (colour.transfer == AVCOL_TRC_UNSPECIFIED) colour.transfer = was_hd ? AVCOL_TRC_BT709 : AVCOL_TRC_SMPTE170M;
  if (colour.range == AVCOL_RANGE_UNSPECIFIED) colour.range = AVCOL_RANGE_MPEG;
}

auto with_settings(const Job& job, const VideoFormat& source, const auto& use) {
  const VideoFormat format = output_format(job, source);
  Settings settings = job.choices();
  settings.set("scale", job.scale.has_value());
  if (const auto& crop = job.crop) {
    const Size corner = corner_of(*crop, source);
    settings.set("crop", fmt::format("{}:{}:{}:{}", crop->size.width, crop->size.height, corner.width, corner.height));
  }
  try {
    describe_input(format, settings);
    describe_hdr(format, settings);
    return use(settings);
  } catch (const Error& error) {
    if (error.status() != WARPENC_ERROR_SETTING) throw;
    check_choices(job);  // If they pass, the fault lies with the video.
    throw std::runtime_error(
        fmt::format("cannot encode this {}x{} video: {}", format.width, format.height, error.what()));
  }
}

}  // namespace

VideoFormat output_format(const Job& job, const VideoFormat& source) {
  VideoFormat format = source;
  format.depth = job.chosen_depth().value_or(source.depth);
  take_chosen_hdr(job.settings, format);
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
  // The rungs of DASH must all have the very same shape, and those of any ladder the same colour.
  constexpr double kUnnoticedStretch = 0.01;
  if (job.scale) scale(*job.scale, job.container == &kDash ? 0 : kUnnoticedStretch, format);
  if (format.untagged_size) tag_inferred_matrix(*format.untagged_size, job.container->is_ladder(), format);
  return format;
}

std::string level_of(const Job& job, const VideoFormat& source) {
  return with_settings(job, source, [](Settings& settings) { return settings.value("level"); });
}

Encoder open_encoder(const Job& job, const VideoFormat& source, const std::string& device, bool is_audited,
                     Listener& listener) {
  return with_settings(job, source, [&](Settings& settings) {
    settings.set("device", device).set_rewritable(is_audited);
    settings.set_log([&listener](warpenc_log_level, const char* message) { listener.notice(message); });
    return Encoder(settings);
  });
}

Costs encode(const Job& job, Source& source, Encoder& encoder, const GoesOn& goes_on, const PacketSink& sink,
             Listener& listener) {
  const bool is_first_pass = job.pass_text || job.setting("pass") == "1";
  int64_t pending = 0;
  // The library takes the call after the last packet for the end of a whole pass, and writes or checks the pass file.
  const auto drain = [&] {
    while (!listener.wants_stop() || (pending > 0 && !is_first_pass)) {
      const auto packet = encoder.receive();
      if (!packet) return;
      --pending;
      sink(*packet);
    }
    if (is_first_pass) throw Stopped();
  };
  source.feed(
      encoder, [&](int64_t sent) { return goes_on(sent) && !listener.wants_stop(); },
      [&] {
        ++pending;
        drain();
      });
  encoder.flush();
  drain();
  Costs costs{source.stage_times()};
  costs.add_encoder(encoder);
  return costs;
}

}  // namespace warpenc::media
