#include "encoder/settings/hdr.h"

#include <tuple>
#include <utility>

#include "encoder/base/text.h"
#include "encoder/settings/value.h"

namespace warpenc::settings {
namespace {

std::pair<int, int> read_pair(std::string_view text, int most) {
  const auto halves = split(text, ",:");
  if (!halves) throw BadValue();
  return {read_integer(halves->first, 0, most), read_integer(halves->second, 0, most)};
}

// Takes NAME(A,B) off the front of the text.
std::pair<int, int> take_pair(std::string_view& text, std::string_view name, int most) {
  const auto opened = split(text, "(");
  const auto closed = opened ? split(opened->second, ")") : std::nullopt;
  if (!closed || !equal_ignoring_case(opened->first, name)) throw BadValue();
  text = closed->second;
  return read_pair(closed->first, most);
}

}  // namespace

std::optional<MasteringDisplay> read_mastering_display(std::string_view text) {
  if (equal_ignoring_case(text, "none")) return std::nullopt;
  MasteringDisplay display;
  for (int* point = display.chromaticities.data(); const char* name : {"G", "B", "R", "WP"}) {
    std::tie(point[0], point[1]) = take_pair(text, name, UINT16_MAX);
    point += 2;
  }
  std::tie(display.max_luminance, display.min_luminance) = take_pair(text, "L", INT32_MAX);
  if (!text.empty()) throw BadValue();
  return display;
}

std::string text_of(const std::optional<MasteringDisplay>& display) {
  if (!display) return "none";
  const auto& xy = display->chromaticities;
  return formatted("G({},{})B({},{})R({},{})WP({},{})L({},{})", xy[0], xy[1], xy[2], xy[3], xy[4], xy[5], xy[6], xy[7],
                   display->max_luminance, display->min_luminance);
}

std::optional<LightLevels> read_light_levels(std::string_view text) {
  if (equal_ignoring_case(text, "none")) return std::nullopt;
  const auto [pixel, frame] = read_pair(text, UINT16_MAX);
  return LightLevels{pixel, frame};
}

std::string text_of(const std::optional<LightLevels>& levels) {
  return levels ? formatted("{},{}", levels->brightest_pixel, levels->brightest_frame) : "none";
}

}  // namespace warpenc::settings
