#include "media/base/hdr_metadata.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

namespace warpenc::media {
namespace {

constexpr const char* kDisplayKey = "mastering-display";
constexpr const char* kLevelsKey = "cll";
constexpr int kChromaticityUnits = 50'000;
constexpr int kLuminanceUnits = 10'000;

// In the setting's order, which starts with green where libav starts with red.
std::array<AVRational*, 4> points_of(AVMasteringDisplayMetadata& display) {
  return {display.display_primaries[1], display.display_primaries[2], display.display_primaries[0],
          display.white_point};
}

template <class Struct>
Struct unpacked(const SideData& data) {
  Struct value{};
  std::memcpy(&value, data.bytes.data(), std::min(sizeof value, data.bytes.size()));
  return value;
}

std::vector<uint8_t> packed(const auto& value) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&value);
  return {bytes, bytes + sizeof value};
}

int64_t in_units(AVRational value, int units, int most) {
  return value.den == 0 ? 0 : std::llround(std::clamp<double>(av_q2d(value) * units, 0, most));
}

std::string text_of(AVMasteringDisplayMetadata display) {
  if (display.has_primaries == 0 && display.has_luminance == 0) return "none";
  constexpr std::array kNames{"G", "B", "R", "WP"};
  std::string text;
  for (size_t index = 0; const AVRational* point : points_of(display)) {
    text += fmt::format("{}({},{})", kNames[index++], in_units(point[0], kChromaticityUnits, UINT16_MAX),
                        in_units(point[1], kChromaticityUnits, UINT16_MAX));
  }
  return text + fmt::format("L({},{})", in_units(display.max_luminance, kLuminanceUnits, INT32_MAX),
                            in_units(display.min_luminance, kLuminanceUnits, INT32_MAX));
}

std::string text_of(AVContentLightMetadata levels) {
  return fmt::format("{},{}", std::min<unsigned>(levels.MaxCLL, UINT16_MAX),
                     std::min<unsigned>(levels.MaxFALL, UINT16_MAX));
}

// Of a value that the library accepts. "none" has none.
std::vector<int> numbers_of(const char* key, const std::string& value) {
  const std::string text = Settings{{key, value}}.value(key);
  std::vector<int> numbers;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); (next = std::find_if(next, end, av_isdigit)) != end;)
    next = std::from_chars(next, end, numbers.emplace_back()).ptr;
  return numbers;
}

std::vector<uint8_t> display_of(const std::vector<int>& numbers) {
  AVMasteringDisplayMetadata display{};
  auto next = numbers.begin();
  for (AVRational* point : points_of(display)) {
    for (const int axis : {0, 1}) point[axis] = {*next++, kChromaticityUnits};
  }
  display.max_luminance = {next[0], kLuminanceUnits};
  display.min_luminance = {next[1], kLuminanceUnits};
  display.has_primaries = display.has_luminance = 1;
  return packed(display);
}

std::vector<uint8_t> levels_of(const std::vector<int>& numbers) {
  return packed(AVContentLightMetadata{static_cast<unsigned>(numbers[0]), static_cast<unsigned>(numbers[1])});
}

}  // namespace

void take_chosen_hdr(const std::map<std::string, std::string>& chosen, VideoFormat& format) {
  const auto take = [&](const char* key, AVPacketSideDataType type, const auto& bytes_of) {
    if (!chosen.contains(key)) return;
    std::erase_if(format.side_data, [&](const SideData& data) { return data.type == type; });
    const std::vector<int> numbers = numbers_of(key, chosen.at(key));
    if (!numbers.empty()) format.side_data.push_back({type, bytes_of(numbers)});
  };
  take(kDisplayKey, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, display_of);
  take(kLevelsKey, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, levels_of);
}

void describe_hdr(const VideoFormat& format, Settings& settings) {
  if (std::ranges::none_of(format.side_data, describes_hdr)) return;
  if (settings.value("codec") != "h264" || !is_hdr(std::stoi(settings.value("transfer")))) return;
  for (const SideData& data : format.side_data) {
    if (data.type == AV_PKT_DATA_MASTERING_DISPLAY_METADATA)
      settings.set(kDisplayKey, text_of(unpacked<AVMasteringDisplayMetadata>(data)));
    if (data.type == AV_PKT_DATA_CONTENT_LIGHT_LEVEL)
      settings.set(kLevelsKey, text_of(unpacked<AVContentLightMetadata>(data)));
  }
}

}  // namespace warpenc::media
