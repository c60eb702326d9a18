// The names that x264 and FFmpeg give to the VUI's colour code points (Tables E-3 to E-5 and Figure E-1).
#pragma once

#include <optional>
#include <string_view>

namespace warpenc::settings {

inline constexpr int kUnspecifiedColour = 2;
inline constexpr int kIdentityMatrix = 0;

int read_primaries(std::string_view text);
int read_transfer(std::string_view text);
int read_matrix(std::string_view text);
std::optional<bool> read_full_range(std::string_view text);
std::optional<int> read_chroma_location(std::string_view text);

}  // namespace warpenc::settings
