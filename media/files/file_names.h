// What a name stands for.
#pragma once

#include <string>

namespace warpenc::media {

inline constexpr const char* kStandardStream = "-";

// Whether `path` is something like /dev/null or a named pipe. Those are written in place.
bool is_device_or_pipe(const std::string& path);

// The same, or "-".
bool names_a_stream(const std::string& path);

// The same for all names that lead to one file, which need not exist yet.
std::string identity_of(const std::string& path);

}  // namespace warpenc::media
