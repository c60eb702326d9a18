#include "encoder/settings/colour.h"

#include <array>

#include "encoder/colour/spaces.h"
#include "encoder/settings/value.h"

namespace warpenc::settings {
namespace {

bool is_unspecified(std::string_view text) {
  return find_name<bool>(text, {{"undef", true}, {"unknown", true}, {"unspecified", true}, {"auto", true}}).has_value();
}

int read_code_point(std::string_view text, Names<int> names) {
  return is_unspecified(text) ? colour::kUnspecified : read_integer(text, 0, 255, names);
}

}  // namespace

// clang-format off
int read_primaries(std::string_view text) {
  return read_code_point(text, {
      {"bt709", 1}, {"bt470m", 4}, {"bt470bg", 5}, {"smpte170m", 6}, {"smpte240m", 7}, {"film", 8}, {"bt2020", 9},
      {"smpte428", 10}, {"smpte428_1", 10}, {"smpte431", 11}, {"smpte432", 12}, {"ebu3213", 22}, {"jedec-p22", 22}});
}

int read_transfer(std::string_view text) {
  return read_code_point(text, {
      {"bt709", 1}, {"bt470m", 4}, {"gamma22", 4}, {"bt470bg", 5}, {"gamma28", 5}, {"smpte170m", 6}, {"smpte240m", 7},
      {"linear", 8}, {"log100", 9}, {"log", 9}, {"log316", 10}, {"log_sqrt", 10},
      {"iec61966-2-4", 11}, {"iec61966_2_4", 11}, {"bt1361e", 12}, {"bt1361", 12},
      {"iec61966-2-1", 13}, {"iec61966_2_1", 13}, {"bt2020-10", 14}, {"bt2020_10bit", 14},
      {"bt2020-12", 15}, {"bt2020_12bit", 15}, {"smpte2084", 16}, {"smpte428", 17}, {"smpte428_1", 17},
      {"arib-std-b67", 18}});
}

int read_matrix(std::string_view text) {
  return read_code_point(text, {
      {"gbr", 0}, {"rgb", 0}, {"bt709", 1}, {"fcc", 4}, {"bt470bg", 5}, {"smpte170m", 6}, {"smpte240m", 7},
      {"ycgco", 8}, {"ycocg", 8}, {"bt2020nc", 9}, {"bt2020_ncl", 9}, {"bt2020c", 10}, {"bt2020_cl", 10},
      {"smpte2085", 11}, {"chroma-derived-nc", 12}, {"chroma-derived-c", 13}, {"ictcp", 14}});
}
// clang-format on

std::optional<bool> read_full_range(std::string_view text) {
  if (is_unspecified(text)) return std::nullopt;
  return read_name<bool>(
      text, {{"tv", false}, {"limited", false}, {"mpeg", false}, {"pc", true}, {"full", true}, {"jpeg", true}});
}

std::optional<int> read_chroma_location(std::string_view text) {
  if (is_unspecified(text)) return std::nullopt;
  return read_integer(text, 0, 5,
                      {{"left", 0}, {"center", 1}, {"topleft", 2}, {"top", 3}, {"bottomleft", 4}, {"bottom", 5}});
}

Colour read_colour_description(std::string_view text) {
  if (is_unspecified(text)) return {};
  std::array<std::string_view, 3> parts;
  for (std::string_view& part : parts) {
    const auto halves = split(text, ":,");
    if (!halves) throw BadValue();
    part = halves->first;
    text = halves->second;
  }
  const auto usable = [](int code_point) {
    return code_point == 0 || code_point == 3 ? colour::kUnspecified : code_point;
  };
  return {usable(read_primaries(parts[0])), usable(read_transfer(parts[1])), usable(read_matrix(parts[2])),
          read_full_range(text), std::nullopt};
}

}  // namespace warpenc::settings
