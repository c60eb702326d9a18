#include "media/write/dash_index.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <sstream>

namespace warpenc::media {
namespace {

std::string duration_text(int64_t microseconds) {
  const int64_t milliseconds = (microseconds + 999) / 1000;
  return fmt::format("PT{}.{:03}S", milliseconds / 1000, milliseconds % 1000);
}

// Of an attribute that is a whole number.
int64_t value_of(const std::string& line, const std::string& key) {
  return std::stoll(line.substr(line.find(fmt::format(R"( {}=")", key)) + key.size() + 3));
}

void set_duration(const std::string& key, int64_t microseconds, std::string& text) {
  text = std::regex_replace(text, std::regex(key + R"(="[^"]*")"),
                            fmt::format(R"({}="{}")", key, duration_text(microseconds)),
                            std::regex_constants::format_first_only);
}

}  // namespace

// Libav writes a line for each element, and escapes the title, which is the only free text.
std::string finish_dash(const std::string& manifest, const std::vector<LadderTrack>& tracks, const std::string& folder,
                        DashTimes times) {
  const std::regex names(R"( (initialization|media)=")");
  std::string text;
  size_t set_start = 0;
  bool has_segments = false;
  AVRational timebase{};
  int64_t longest = 0;
  std::istringstream lines(manifest);
  for (std::string line; std::getline(lines, line);) {
    const auto has = [&](const char* part) { return line.find(part) != std::string::npos; };
    if (has("<AdaptationSet ")) {
      set_start = text.size();
      has_segments = false;
    } else if (has("<Representation ")) {
      line = std::regex_replace(line, std::regex(R"(avc1\.\w+)"), tracks.at(value_of(line, "id")).codec);
    } else if (has("<SegmentTemplate ")) {
      timebase = {1, static_cast<int>(value_of(line, "timescale"))};
      line = std::regex_replace(line, names, fmt::format("$&{}/", folder));
      line.insert(line.rfind('>'),
                  fmt::format(R"( presentationTimeOffset="{}")", av_rescale_q(times.start, kMicroseconds, timebase)));
    } else if (has("<S ")) {
      has_segments = true;
      longest = std::max(longest, av_rescale_q(value_of(line, "d"), timebase, kMicroseconds));
    }
    text += line + "\n";
    if (has("</AdaptationSet>") && !has_segments) text.resize(set_start);
  }
  set_duration("mediaPresentationDuration", std::ranges::max(tracks, {}, &LadderTrack::end).end, text);
  set_duration("maxSegmentDuration", longest, text);
  set_duration("minBufferTime", times.buffer, text);
  return text;
}

}  // namespace warpenc::media
