// The names that x264 and FFmpeg give to the VUI's colour code points (Tables E-3 to E-5 and Figure E-1).
#pragma once

#include <optional>
#include <string_view>

#include "encoder/config/config.h"

namespace warpenc::settings {

inline constexpr int kIdentityMatrix = 0;

int read_primaries(std::string_view text);
int read_transfer(std::string_view text);
int read_matrix(std::string_view text);
std::optional<bool> read_full_range(std::string_view text);
std::optional<int> read_chroma_location(std::string_view text);

// PRIMARIES:TRANSFER:MATRIX:RANGE, as a file's tags give them. Those that no YCbCr picture can have are left
// unspecified.
Colour read_colour_description(std::string_view text);

}  // namespace warpenc::settings
