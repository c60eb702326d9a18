#include "media/write/sound_layout.h"

#include <array>
#include <cstring>

namespace warpenc::media {
namespace {

constexpr const char* kCannotSplit = "cannot split the sound";
// AAC's own configurations, from the smallest. Players know no others.
constexpr std::array kLayouts{"mono", "stereo", "3.0", "4.0", "5.0", "5.1", "7.1"};
constexpr int kMostSurroundChannels = 8;

AVChannelLayout layout_named(const char* name) {
  AVChannelLayout layout{};
  check(av_channel_layout_from_string(&layout, name), kCannotSplit);
  return layout;
}

// A lone pair of surround channels is called the sides by some and the back by others.
uint64_t speakers_of(const AVChannelLayout& layout) {
  constexpr uint64_t kSides = AV_CH_SIDE_LEFT | AV_CH_SIDE_RIGHT;
  constexpr uint64_t kBack = AV_CH_BACK_LEFT | AV_CH_BACK_RIGHT;
  const uint64_t mask = layout.u.mask;
  return (mask & (kSides | kBack)) == kSides ? mask ^ kSides ^ kBack : mask;
}

// Null if there is none.
const char* one_layout_for(const AVChannelLayout& channels, int most_channels) {
  const int count = channels.nb_channels;
  if (count <= 2) return count == 1 ? "mono" : "stereo";
  if (count > kMostSurroundChannels) return nullptr;
  const bool are_named = channels.order == AV_CHANNEL_ORDER_NATIVE;
  const char* largest = nullptr;
  for (const char* name : kLayouts) {
    const AVChannelLayout layout = layout_named(name);
    if (layout.nb_channels > most_channels) break;
    if (are_named ? (speakers_of(channels) & ~speakers_of(layout)) == 0 : layout.nb_channels == count) return name;
    largest = name;
  }
  return are_named ? largest : nullptr;  // A speaker that it lacks is mixed into its neighbours.
}

}  // namespace

std::vector<SoundPart> plan_sound(const AVChannelLayout& channels, int most_channels) {
  if (const char* layout = one_layout_for(channels, most_channels)) return {{layout, std::nullopt}};
  std::vector<SoundPart> parts;
  for (int first = 0; first < channels.nb_channels; first += 2)
    parts.push_back({first + 1 < channels.nb_channels ? "stereo" : "mono", first});
  return parts;
}

AvPtr<AVFrame> take_part(const AVFrame& frame, const SoundPart& part) {
  const AVChannelLayout layout = layout_named(part.layout);
  const int count = frame.ch_layout.nb_channels;
  if (!part.first_channel) {
    auto whole = own(av_frame_clone(&frame));
    if (frame.ch_layout.order == AV_CHANNEL_ORDER_NATIVE) return whole;
    av_channel_layout_uninit(&whole->ch_layout);
    av_channel_layout_default(&whole->ch_layout, count);
    if (count == layout.nb_channels) whole->ch_layout = layout;
    return whole;
  }
  const auto format = static_cast<AVSampleFormat>(frame.format);
  auto taken = own(av_frame_alloc());
  taken->format = av_get_planar_sample_fmt(format);
  taken->nb_samples = frame.nb_samples;
  taken->ch_layout = layout;
  check(av_frame_get_buffer(taken.get(), 0), kCannotSplit);
  check(av_frame_copy_props(taken.get(), &frame), kCannotSplit);
  av_samples_set_silence(taken->data, 0, frame.nb_samples, layout.nb_channels, av_get_planar_sample_fmt(format));
  const ptrdiff_t bytes = av_get_bytes_per_sample(format);
  const bool planar = av_sample_fmt_is_planar(format) != 0;
  for (int to = 0, from = *part.first_channel; to < layout.nb_channels && from < count; ++to, ++from) {
    const uint8_t* samples = planar ? frame.extended_data[from] : frame.data[0] + from * bytes;
    for (int i = 0; i < frame.nb_samples; ++i)
      std::memcpy(taken->data[to] + i * bytes, samples + i * bytes * (planar ? 1 : count), bytes);
  }
  return taken;
}

}  // namespace warpenc::media
