#include "media/read/y4m_header.h"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace warpenc::media {
namespace {

// Tags by their letter; extensions by their whole name, such as XCOLORRANGE.
using Tags = std::map<std::string, std::string>;

Tags split_tags(const std::string& line) {
  Tags tags;
  std::istringstream words(line);
  for (std::string word; words >> word;) {
    const size_t equals = word.find('=');
    if (word[0] == 'X' && equals != std::string::npos) {
      tags[word.substr(0, equals)] = word.substr(equals + 1);
    } else {
      tags[word.substr(0, 1)] = word.substr(1);
    }
  }
  return tags;
}

// 0, which the format uses for "unknown", unless the text is a positive int.
int positive(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() && value > 0 ? value : 0;
}

AVRational ratio(std::string_view text, AVRational unknown) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return unknown;
  AVRational value{positive(text.substr(0, colon)), positive(text.substr(colon + 1))};
  if (value.num == 0 || value.den == 0) return unknown;
  av_reduce(&value.num, &value.den, value.num, value.den, INT_MAX);
  return value;
}

// Nothing unless the layout is 8-bit 4:2:0. Old files name it only in an extension.
std::optional<AVChromaLocation> location_of_420(Tags& tags) {
  const std::string& layout = tags["C"].empty() ? tags["XYSCSS"] : tags["C"];
  if (layout.empty()) return AVCHROMA_LOC_UNSPECIFIED;
  if (layout == "420" || layout == "420jpeg" || layout == "420JPEG") return AVCHROMA_LOC_CENTER;
  if (layout == "420mpeg2" || layout == "420MPEG2") return AVCHROMA_LOC_LEFT;
  if (layout == "420paldv" || layout == "420PALDV") return AVCHROMA_LOC_TOPLEFT;
  return std::nullopt;
}

Y4mHeader interpret(Tags tags) {
  Y4mHeader header;
  VideoFormat& format = header.format;
  format.width = positive(tags["W"]);
  format.height = positive(tags["H"]);
  format.fps = ratio(tags["F"], format.fps);
  format.timebase = av_inv_q(format.fps);
  format.sample_aspect = storable_aspect(ratio(tags["A"], format.sample_aspect));
  if (tags["XCOLORRANGE"] == "FULL") format.colour.range = AVCOL_RANGE_JPEG;
  if (tags["XCOLORRANGE"] == "LIMITED") format.colour.range = AVCOL_RANGE_MPEG;
  const auto location = location_of_420(tags);
  format.colour.chroma_location = location.value_or(AVCHROMA_LOC_UNSPECIFIED);
  header.ready_to_encode = location && format.width % 2 == 0 && format.height % 2 == 0;
  header.interlaced = tags["I"] == "t" || tags["I"] == "b" || tags["I"] == "m";
  return header;
}

}  // namespace

std::optional<Y4mHeader> read_y4m_header(const InputFile& file) {
  constexpr std::string_view kMagic = "YUV4MPEG2";
  const std::string text = file.read_text(0, kMaxY4mLine);
  if (!text.starts_with(kMagic)) return std::nullopt;
  const size_t end = text.find('\n');
  if (end == std::string::npos) throw std::runtime_error(fmt::format("'{}' is cut off in its Y4M header", file.path()));
  Y4mHeader header = interpret(split_tags(text.substr(kMagic.size(), end - kMagic.size())));
  if (header.format.width == 0 || header.format.height == 0) {
    throw std::runtime_error(fmt::format("'{}' has no valid width and height in its Y4M header", file.path()));
  }
  header.size = end + 1;
  return header;
}

}  // namespace warpenc::media
