// Players show video's samples as they are, much as they show sRGB. So frames in linear light, or with an ICC profile,
// are converted to that.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "media/base/filter_graph.h"
#include "media/convert/icc_profile.h"

namespace warpenc::media {

class SrgbConverter {
 public:
  // `name` is the input's, for messages.
  explicit SrgbConverter(std::string name) : name_(std::move(name)) {}

  // The same frame where it needs nothing, and else one of 16-bit RGB.
  AvPtr<AVFrame> convert(AvPtr<AVFrame> frame);

 private:
  void prepare(std::span<const uint8_t> icc_profile);
  AvPtr<AVFrame> to_rgb(AvPtr<AVFrame> frame);
  void read_light(const AVFrame& frame, int channel, int y, std::vector<float>& light);

  std::string name_;
  std::optional<std::vector<uint8_t>> prepared_for_;  // A profile, or none for linear light.
  bool is_srgb_ = false;
  ColourMatrix matrix_{};
  std::array<std::vector<float>, 3> to_light_;  // By 16-bit value, as is the next.
  std::vector<uint16_t> to_srgb_;
  std::vector<uint32_t> samples_;
  std::string rgb_filters_;
  std::optional<FilterGraph> rgb_graph_;
};

}  // namespace warpenc::media
