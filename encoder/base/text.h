// fmt::format, with its engine compiled once. The library takes fmt from headers, so as to need no libfmt at run time,
// and each direct use would add several seconds to the build.
#pragma once

#include <fmt/format.h>

#include <string>

namespace warpenc {

std::string formatted_from(fmt::string_view pattern, fmt::format_args values);

template <typename... Values>
std::string formatted(fmt::format_string<Values...> pattern, Values&&... values) {
  return formatted_from(pattern, fmt::make_format_args(values...));
}

}  // namespace warpenc
