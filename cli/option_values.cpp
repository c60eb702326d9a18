#include "cli/option_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <map>
#include <regex>
#include <sstream>

extern "C" {
#include <libavutil/parseutils.h>
}

#include "media/base/errors.h"
#include "media/write/tags.h"
#include "warpenc/warpenc.hpp"

namespace warpenc::cli {
namespace {

constexpr int kMaxSide = 16384;

[[noreturn]] void refuse(const char* option, const std::string& text, const char* allowed) {
  throw media::UsageError(fmt::format("{} \"{}\" is not allowed: use {}", option, text, allowed));
}

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), av_tolower);
  return text;
}

// Whole numbers with one of "x:+" between them. Empty if the text is anything else.
std::vector<int> read_numbers(const std::string& text) {
  std::vector<int> numbers;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data();;) {
    const auto [stop, error] = std::from_chars(next, end, numbers.emplace_back());
    if (error != std::errc() || std::abs(numbers.back() / 2) > kMaxSide / 2) return {};
    if (stop == end) return numbers;
    if (std::string_view("xX:+").find(*stop) == std::string::npos) return {};
    next = stop + 1;
  }
}

}  // namespace

int64_t read_count(const char* option, const std::string& text) {
  int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 1) refuse(option, text, "1 to 2^63 - 1");
  return count;
}

int64_t read_byte_count(const std::string& text) {
  static const std::map<std::string, double> kUnits{{"", 1},       {"b", 1},         {"k", 1e3},      {"kb", 1e3},
                                                    {"m", 1e6},    {"mb", 1e6},      {"g", 1e9},      {"gb", 1e9},
                                                    {"kib", 1024}, {"mib", 1 << 20}, {"gib", 1 << 30}};
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const auto unit = kUnits.find(lower_case(end));
  const double bytes = error == std::errc() && unit != kUnits.end() ? number * unit->second : 0;
  if (bytes >= 1e3 && bytes <= 1e15) return static_cast<int64_t>(bytes);
  refuse("target-size", text, "1K to 1000000G, as in 25M or 9.5MiB");
}

int64_t read_microseconds(const char* option, const std::string& text, int64_t least) {
  constexpr int64_t kLongest = int64_t{1} << 50;
  int64_t time = 0;
  if (av_parse_time(&time, text.c_str(), /*duration=*/1) < 0 || time < least || time > kLongest) {
    refuse(option, text, least > 0 ? "seconds above 0, or [HH:]MM:SS.mmm" : "seconds from 0, or [HH:]MM:SS.mmm");
  }
  return time;
}

AVRational read_rate(const char* option, const std::string& text) {
  AVRational rate{};
  // libav cuts what is higher still down to 1001000.
  if (av_parse_video_rate(&rate, text.c_str()) < 0 || av_q2d(rate) > 1e6 || av_q2d(rate) < 1e-3) {
    refuse(option, text, "a rate from 0.001 to 1000000, such as 25, 29.97 or 30000/1001");
  }
  return rate;
}

media::Size read_input_size(const std::string& text) {
  const std::vector<int> sides = read_numbers(text);
  if (sides.size() != 2 || std::ranges::min(sides) < 1) refuse("input-size", text, "WxH, each from 1 to 16384");
  return {sides[0], sides[1]};
}

media::Size read_scale(const std::string& text) {
  const std::vector<int> sides = read_numbers(text);
  const auto is_side = [](int side) { return side == -1 || side == -2 || (side > 0 && side % 2 == 0); };
  if (sides.size() != 2 || !std::ranges::all_of(sides, is_side) || std::ranges::max(sides) < 0) {
    refuse("scale", text, "WxH with even sides, or -2 for one that follows the other");
  }
  return {sides[0], sides[1]};
}

media::Crop read_crop(const std::string& text) {
  const std::vector<int> numbers = read_numbers(text);
  const auto is_even = [](int number) { return number >= 0 && number % 2 == 0; };
  if ((numbers.size() != 2 && numbers.size() != 4) || !std::ranges::all_of(numbers, is_even) ||
      numbers[0] * numbers[1] == 0) {
    refuse("crop", text, "W:H:X:Y, or W:H for the middle, all even");
  }
  return {{numbers[0], numbers[1]},
          numbers.size() == 4 ? std::optional(media::Size{numbers[2], numbers[3]}) : std::nullopt};
}

media::Clips read_clips(const std::string& text) {
  constexpr int64_t kUsualShortestScene = AV_TIME_BASE / 2;
  const auto time_of = [](const std::string& part, int64_t least) { return read_microseconds("clips", part, least); };
  const std::string after_colon = text.substr(text.find(':') + 1);
  media::Clips clips;
  if (text.starts_with("every:")) {
    clips.every = time_of(after_colon, 1);
  } else if (text == "scenes" || text.starts_with("scenes:")) {
    clips.shortest_scene = text == "scenes" ? kUsualShortestScene : time_of(after_colon, 0);
  } else if (text.find_first_not_of("0123456789.:,-") != std::string::npos) {
    refuse("clips", text, "ranges as in 0-10,1:30-1:45, times as in 10,25, every:TIME, or scenes[:SHORTEST]");
  } else {
    const bool has_ranges = text.find('-') != std::string::npos;
    if (!has_ranges) clips.ranges.push_back({0});
    std::istringstream items(text + ",");
    for (std::string item; std::getline(items, item, ',');) {
      const size_t dash = item.find('-');
      if (has_ranges && dash == std::string::npos) refuse("clips", item, "START-END for each, or single times for all");
      const int64_t start = time_of(item.substr(0, dash), 0);
      if (!has_ranges && start == 0 && clips.ranges.size() == 1) continue;
      if (!has_ranges) clips.ranges.back().end = start;
      clips.ranges.push_back(
          {start, has_ranges && !item.ends_with('-') ? time_of(item.substr(dash + 1), 0) : INT64_MAX});
    }
    if (std::ranges::any_of(clips.ranges, [](const auto& range) { return range.start >= range.end; }))
      refuse("clips", text, "times that rise");
  }
  return clips;
}

std::vector<media::Rung> read_rungs(const std::string& text) {
  constexpr size_t kMostRungs = 16;
  constexpr double kMostKilobits = 500'000;
  constexpr size_t kLongest = 1000;
  const std::regex form(R"((\d{1,5})p?(?::(\d{1,9}(?:\.\d+)?)([km]?))?)");
  std::vector<media::Rung> rungs;
  bool is_good = text.size() < kLongest;
  std::istringstream items(lower_case(text) + ",");
  for (std::string item; is_good && std::getline(items, item, ',');) {
    std::smatch parts;
    if (is_good = std::regex_match(item, parts, form); !is_good) break;
    const double kilobits = parts[2].matched ? std::stod(parts[2]) * (parts[3] == "m" ? 1000 : 1) : 0;
    const int lines = rungs.emplace_back(media::Rung{std::stoi(parts[1]), kilobits}).lines;
    is_good = lines >= 2 && lines <= kMaxSide && (!parts[2].matched || (kilobits >= 1 && kilobits < kMostKilobits));
  }
  if (!is_good || rungs.size() > kMostRungs)
    refuse("rungs", text, "up to 16 of LINES or LINES:KB/S, below 500000 kb/s, as in 1080:5M,720:2800,360");
  return rungs;
}

std::pair<std::string, std::string> read_tag(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) refuse("metadata", text, "KEY=VALUE, as in title=Kite");
  const std::string key = text.substr(0, equals);
  if (media::is_storage_tag(key)) refuse("metadata", key, "another key, since that describes how the file is stored");
  return {key, text.substr(equals + 1)};
}

const media::Container* read_container(const std::string& name) {
  const auto* found = std::ranges::find(media::kContainers, name, &media::Container::name);
  if (found == media::kContainers.end()) refuse("muxer", name, "mp4, mkv, h264, mov, ts, fmp4, avi, m4v, hls, dash");
  return *found;
}

void check_setting(const std::string& key, const std::string& value) {
  try {
    Settings().set(key, value);
  } catch (const Error& error) {
    throw media::UsageError(error.what());
  }
}

}  // namespace warpenc::cli
